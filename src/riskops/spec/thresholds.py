"""`thresholds`: named operating points."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from riskops.core.frozen import Frozen
from riskops.spec.fields import Share, exactly_one, shorthand


class ThresholdRule(Frozen):
    risk: Share | None = Field(None, description="Flag at or above this risk.")
    below: Share | None = Field(None, description="Flag below this risk, to rule out.")
    top: Share | None = Field(None, description="Flag this share of rows, highest risk first.")
    sensitivity: Share | None = Field(
        None, description="The cut-off that reaches this sensitivity on new patients, on average."
    )
    specificity: Share | None = Field(
        None, description="The cut-off that reaches at least this specificity."
    )
    set_at_prevalence: Share | None = Field(
        None,
        description="The prevalence at which `risk` or `below` was set. The cut-off is converted "
        "to this cohort's.",
    )

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        exactly_one(self, "risk", "below", "top", "sensitivity", "specificity")
        if self.set_at_prevalence and not (self.risk or self.below):
            raise ValueError("`set_at_prevalence` goes with `risk` or `below`.")
        return self


Threshold = Annotated[ThresholdRule, shorthand(ThresholdRule, Share, lambda v: {"risk": v})]
