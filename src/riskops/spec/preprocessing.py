"""`preprocessing`: what is done to the features, inside the folds, before the learner sees them."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from riskops.core.frozen import Frozen
from riskops.spec.data import Names
from riskops.spec.fields import one_or_many

Imputation = Literal["auto", "none", "mean", "median", "iterative"]


class Selection(Frozen):
    from_: Names = Field(("*",), alias="from", description="The features that compete.")
    top: PositiveInt = Field(description="How many of them stay, by mean absolute SHAP value.")


class Preprocessing(Frozen):
    impute: Imputation = Field(
        "auto", description="`auto` leaves gaps for learners that handle them, else the median."
    )
    select: Annotated[tuple[Selection, ...], one_or_many(Selection)] = ()
    class_weight: Literal["none", "balanced"] = "none"
