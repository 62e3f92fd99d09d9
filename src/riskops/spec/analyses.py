"""`analyses`: what the evidence adds to its standard figures."""

from pydantic import Field, field_validator

from riskops.core.frozen import Frozen
from riskops.spec.data import Names
from riskops.spec.fields import Text
from riskops.spec.outcome import OutcomeSpec

MAIN_OUTCOME = "outcome"
"""The name that the model's own outcome goes by, beside the other outcomes."""


class Analyses(Frozen):
    risk_groups: int = Field(5, ge=2, le=10, description="The number of risk quantiles to report.")
    adjust_for: Names = Field((), description="Variables that hazard ratios are adjusted for.")
    other_outcomes: dict[str, OutcomeSpec] = Field(
        {}, description="Secondary outcomes, such as death, reported for the same risk groups."
    )
    stay: Text | None = Field(
        None, description="The variable that identifies a stay, if each is scored repeatedly."
    )

    @field_validator("other_outcomes")
    @classmethod
    def _name_is_free(cls, outcomes: dict[str, OutcomeSpec]) -> dict[str, OutcomeSpec]:
        if MAIN_OUTCOME in map(str.lower, outcomes):
            raise ValueError(f"`{MAIN_OUTCOME}` stands for the model's own. Choose another name.")
        return outcomes
