"""`baseline`: today's practice, which the model is compared with; and scores as variables."""

from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from riskops.core.errors import RiskopsError
from riskops.core.expressions import Expression, references
from riskops.core.frozen import Frozen
from riskops.scores import Score, load_score
from riskops.spec.fields import Text, exactly_one, one_or_many

_SAME_HORIZON = 0.035
"""So that 1825d is five years, and 31d from the eve of an operation is 30 days from it."""


def _found(score: Any) -> Any:
    """Names and files are read now, so that a stored spec holds the formula itself."""
    if not isinstance(score, str):
        return score
    try:
        return load_score(score, getattr(score, "folder", Path()))
    except RiskopsError as error:
        raise ValueError(str(error)) from None


AnyScore = Annotated[Score, BeforeValidator(_found, json_schema_input_type=str | Score)]
Inputs = Annotated[
    dict[str, Expression],
    Field(description="An expression for each of the score's inputs. Others are found by name."),
]


class ScoreVariable(Frozen):
    """A clinical score, such as eGFR, as a variable."""

    score: AnyScore = Field(description="A published score's name, a YAML file, or a definition.")
    inputs: Inputs = {}


def or_score(variable: Any) -> BeforeValidator:
    """Let a variable be written as `{score, inputs}`, which stands for the score's expression."""

    def expand(value: Any) -> Any:
        if not (isinstance(value, dict) and "score" in value):
            return value
        stated = ScoreVariable.model_validate(value)
        return stated.score.expression(stated.inputs)

    return BeforeValidator(expand, json_schema_input_type=variable | ScoreVariable)


class Baseline(Frozen):
    name: Text | None = Field(None, description="Its name in reports.")
    points: Expression | None = Field(None, description="A score; higher means more risk.")
    risk: Expression | None = Field(None, description="A probability for the outcome's window.")
    score: AnyScore | None = Field(
        None, description="A published score's name, a YAML file, or a definition."
    )
    inputs: Inputs = {}

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        exactly_one(self, "points", "risk", "score")
        if self.score is None and self.name is None:
            raise ValueError("`name` is required.")
        if self.score is None and self.inputs:
            raise ValueError("`inputs` go with `score`.")
        references(self.expression)
        return self

    @property
    def title(self) -> str:
        return self.name or (self.score.title if self.score else "")

    @property
    def form(self) -> str:
        """The key that it is stated under."""
        return "score" if self.score else "points" if self.points else "risk"

    @property
    def expression(self) -> str:
        return self.score.expression(self.inputs) if self.score else getattr(self, self.form)

    def is_risk(self, window: timedelta) -> bool:
        """Whether it is a probability for this window. One for another horizon counts as points."""
        if self.score and self.score.gives == "risk" and self.score.horizon:
            return abs(self.score.horizon - window) <= _SAME_HORIZON * window
        return self.risk is not None


Baselines = Annotated[tuple[Baseline, ...], one_or_many(Baseline)]
