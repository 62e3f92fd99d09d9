"""`outcome`: what is predicted. The only section that sees the future."""

from datetime import timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, WithJsonSchema, model_validator

from riskops.core.durations import Duration, format_duration
from riskops.core.expressions import Expression
from riskops.core.frozen import Frozen
from riskops.spec.cohort import Until
from riskops.spec.data import Names
from riskops.spec.fields import one_or_many

IncompleteFollowUp = Literal["weight", "exclude", "exclude_non_cases", "negative"]
_WINDOW = r"^(stay|\d{1,9}(\.\d+)? ?(min|h|d|w|y))$"


class FollowUp(Frozen):
    """In a table, the time from the index to the event or to the end of observation."""

    time: Expression = Field(description="A column or expression for the follow-up time.")
    unit: Literal["min", "h", "d", "w", "y"] = Field(description="The unit of that time.")


class CompetingColumns(Frozen):
    """In a table, an event that rules the outcome out, timed in the unit of `follow_up`."""

    event: Expression = Field(description="The condition under which the competing event occurred.")
    time: Expression = Field(description="A column or expression for its time from the index.")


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
    window: Annotated[Duration, WithJsonSchema({"type": "string", "pattern": _WINDOW})] = Field(
        description="How long after the index time an event counts. In a table, it may be `stay`."
    )
    during_stay: bool = Field(
        False, description="Set by `window: stay`. Then `window` is how long the monitor waits."
    )
    blank: Literal["no_event", "unknown"] | None = Field(
        None, description="In a table, what it means that `event` is blank."
    )
    horizons: tuple[Duration, ...] = Field(
        (), description="Times before the end of `window` by which the model also gives a risk."
    )
    type: Literal["binary", "time_to_event"] = Field(
        "binary", description="Whether to model the event alone, or the time to it."
    )
    after: Duration = Field(
        timedelta(0),
        description="Exclude rows whose outcome occurs within this period after the index time.",
    )
    follow_up: FollowUp | None = Field(
        None, description="In a table, the time to the event or to censoring."
    )
    until: Until | None = Field(
        None, description="In records, an event that closes the outcome window early."
    )
    reported_by: Names = Field(
        (),
        description="In records, exclude non-cases that have none of these events in their window.",
    )
    competing: Competing | None = Field(
        None,
        description="Competing events: concepts in records, `{event, time}` in a table, or `none`.",
    )
    incomplete_follow_up: IncompleteFollowUp | None = Field(
        None, description="How to handle rows that are censored before the window ends."
    )

    @model_validator(mode="before")
    @classmethod
    def _stay_as_window(cls, stated: Any) -> Any:
        is_stay = isinstance(stated, dict) and stated.get("window") == "stay"
        return stated | {"window": "30d", "during_stay": True} if is_stay else stated

    @property
    def window_text(self) -> str:
        """The window as a spec writes it."""
        return "stay" if self.during_stay else format_duration(self.window)

    @model_validator(mode="after")
    def _window_is_open(self) -> Self:
        if self.window <= self.after:
            raise ValueError("`window` must be longer than zero, and longer than `after`.")
        if not all(self.after < horizon < self.window for horizon in self.horizons):
            raise ValueError("Each of `horizons` must lie between `after` and `window`.")
        return self

    @property
    def named_horizons(self) -> dict[str, timedelta]:
        """From the earliest, each under the name that outputs give it, such as `1y`."""
        return {format_duration(horizon): horizon for horizon in sorted(self.horizons)}
