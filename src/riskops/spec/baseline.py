"""`baseline`: today's practice, which the model is compared with."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from riskops.core.expressions import Expression
from riskops.core.frozen import Frozen
from riskops.spec.fields import Text, exactly_one, one_or_many


class Baseline(Frozen):
    name: Text
    points: Expression | None = Field(None, description="A score; higher means more risk.")
    risk: Expression | None = Field(None, description="A probability for the outcome's window.")

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        exactly_one(self, "points", "risk")
        return self


Baselines = Annotated[tuple[Baseline, ...], one_or_many(Baseline)]
