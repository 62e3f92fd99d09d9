"""`outcome`: what is predicted. The only section that sees the future."""

from datetime import timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from riskops.core.durations import Duration
from riskops.core.expressions import Expression
from riskops.core.frozen import Frozen
from riskops.spec.cohort import Until
from riskops.spec.data import Names
from riskops.spec.fields import one_or_many

IncompleteFollowUp = Literal["weight", "exclude", "exclude_non_cases", "negative"]


class FollowUp(Frozen):
    """In a table, the time from the index to the event or to the end of observation."""

    time: Expression
    unit: Literal["min", "h", "d", "w", "y"]


class CompetingColumns(Frozen):
    """In a table, an event that rules the outcome out, timed in the unit of `follow_up`."""

    event: Expression
    time: Expression


def _competing_form(value: Any) -> str:
    if isinstance(value, dict | CompetingColumns):
        return CompetingColumns.__name__
    return "word" if value == "none" else "concepts"


Competing = Annotated[
    Annotated[Literal["none"], Tag("word")]
    | Annotated[Names, Tag("concepts")]
    | Annotated[CompetingColumns, Tag("CompetingColumns")],
    Discriminator(_competing_form),
]


class OutcomeSpec(Frozen):
    event: Annotated[tuple[Expression, ...], one_or_many(Expression)] = Field(
        min_length=1, description="What counts as the outcome. Any entry of a list counts."
    )
    window: Duration = Field(description="How long after the index time an event counts.")
    type: Literal["binary", "time_to_event"] = "binary"
    after: Duration = Field(timedelta(0), description="Rows with an event this early leave.")
    follow_up: FollowUp | None = None
    until: Until | None = Field(None, description="In records, an event that closes the window.")
    reported_by: Names = Field(
        (), description="In records, a row without one of these events in its window leaves."
    )
    competing: Competing | None = None
    incomplete_follow_up: IncompleteFollowUp | None = Field(
        None, description="What to do with rows observed for less than the window."
    )

    @model_validator(mode="after")
    def _window_is_open(self) -> Self:
        if self.window <= self.after:
            raise ValueError("`window` must be longer than zero, and longer than `after`.")
        return self
