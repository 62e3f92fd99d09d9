"""`preprocessing`: what is done to the features, inside the folds, before the learner sees them."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from riskops.core.frozen import Frozen
from riskops.spec.data import Names
from riskops.spec.fields import one_or_many

Imputation = Literal["auto", "none", "mean", "median", "iterative"]


class Selection(Frozen):
    from_: Names = Field(
        ("*",), alias="from", description="The candidate features, with `*` wildcards."
    )
    top: PositiveInt = Field(description="How many of them to keep, by mean absolute SHAP value.")


class Preprocessing(Frozen):
    impute: Imputation = Field(
        "auto",
        description="`auto` keeps missing values for learners that handle them, and else imputes "
        "the median.",
    )
    select: Annotated[tuple[Selection, ...], one_or_many(Selection)] = Field(
        (), description="Feature selection, repeated within each fold."
    )
    class_weight: Literal["none", "balanced"] = Field(
        "none", description="`balanced` weights cases and non-cases equally while fitting."
    )
