"""`cohort`: which rows count."""

from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from riskops.core.durations import Duration, Offset
from riskops.core.expressions import Expression
from riskops.core.frozen import Frozen
from riskops.spec.data import FileOptions, Names
from riskops.spec.fields import Location, Text, exactly_one, shorthand

Pick = Literal["first", "first_eligible", "last", "every", "random"]


class EventBoundary(Frozen):
    """The start or the end of an event."""

    event: Names = Field(min_length=1)
    at: Literal["start", "end"] = "start"


Until = Annotated[EventBoundary, shorthand(EventBoundary, Text, lambda name: {"event": name})]


class IndexDates(FileOptions):
    """The user's own cohort table."""

    table: Location
    subject: Expression
    time: Expression


class Cases(Frozen):
    offset: Offset = Field(lt=timedelta(0), description="From the first outcome, such as `-1d`.")


class Index(Frozen):
    """When predictions are made."""

    event: Names | None = Field(None, min_length=1, description="A concept, or any of several.")
    dates: IndexDates | None = None
    pick: Pick | None = Field(None, description="`first`; with `dates` or `every`, `every`.")
    at: Literal["start", "end"] = "start"
    offset: Offset = timedelta(0)
    every: Duration | None = Field(None, description="A clock that runs until the event ends.")
    until: Until | None = Field(None, description="What stops the clock instead.")
    cases: Cases | None = Field(
        None, description="Makes a case-control design. The other keys then place the controls."
    )

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        exactly_one(self, "event", "dates")
        if self.every is not None and self.every < timedelta(minutes=1):
            raise ValueError("`every` must be at least 1min.")
        if self.until and not self.every:
            raise ValueError("`until` stops a clock. Add `every`, such as `every: 1h`.")
        if self.dates and self.at == "end":
            raise ValueError("`at: end` needs an `event`.")
        if self.every and not self.until and (self.dates or self.at == "end"):
            raise ValueError("Nothing would stop this clock. Add `until`.")
        if self.every and self.cases:
            raise ValueError("A case-control design cannot run on a clock.")
        return self

    @property
    def rule(self) -> Pick:
        return self.pick or ("every" if self.dates or self.every else "first")


class Cohort(Frozen):
    """Named criteria. Each is a line of the attrition table."""

    index: Index | None = Field(None, description="In records, when predictions are made.")
    observed_before: Duration = Field(timedelta(0), description="The history that a row needs.")
    include: dict[str, Expression] = Field({}, description="A row must meet all of these.")
    exclude: dict[str, Expression] = Field({}, description="A row must meet none of these.")
    development_only: dict[str, Expression] = Field(
        {}, description="Like `include`, but not applied to patients who are scored later."
    )
