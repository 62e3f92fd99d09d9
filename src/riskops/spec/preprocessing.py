"""`preprocessing`: what is done to the features, inside the folds, before the learner sees them."""

from typing import Literal

from pydantic import Field

from riskops.core.frozen import Frozen


class Preprocessing(Frozen):
    impute: Literal["auto", "none", "mean", "median"] = Field(
        "auto", description="`auto` leaves gaps for learners that handle them, else the median."
    )
