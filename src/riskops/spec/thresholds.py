"""`thresholds`: named operating points."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from riskops.core.frozen import Frozen
from riskops.spec.fields import Share, exactly_one, shorthand


class ThresholdRule(Frozen):
    risk: Share | None = Field(None, description="Flag at or above this risk.")
    below: Share | None = Field(None, description="Flag below this risk, to rule out.")
    top: Share | None = Field(None, description="Flag this share of rows, highest risk first.")
    sensitivity: Share | None = Field(None, description="Catch at least this share of events.")
    specificity: Share | None = Field(None, description="Spare at least this share of non-cases.")
    set_at_prevalence: Share | None = Field(
        None, description="Converts a `risk` or `below` that was set where events were this common."
    )

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        exactly_one(self, "risk", "below", "top", "sensitivity", "specificity")
        if self.set_at_prevalence and not (self.risk or self.below):
            raise ValueError("`set_at_prevalence` goes with `risk` or `below`.")
        return self


Threshold = Annotated[ThresholdRule, shorthand(ThresholdRule, Share, lambda v: {"risk": v})]
