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

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        exactly_one(self, *type(self).model_fields)
        return self


Threshold = Annotated[ThresholdRule, shorthand(ThresholdRule, Share, lambda v: {"risk": v})]
