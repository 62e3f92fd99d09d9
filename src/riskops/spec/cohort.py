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

    event: Names = Field(min_length=1, description="A concept, or any of several.")
    at: Literal["start", "end"] = Field("start", description="The event's start or its end.")


Until = Annotated[EventBoundary, shorthand(EventBoundary, Text, lambda name: {"event": name})]


class IndexDates(FileOptions):
    """The user's own cohort table."""

    table: Location = Field(description="A table with one row for each prediction.")
    subject: Expression = Field(description="A column or expression for the patient's id.")
    time: Expression = Field(description="A column or expression for the index time.")


class Cases(Frozen):
    offset: Offset = Field(
        lt=timedelta(0),
        description="A case's index time, relative to their first outcome, such as `-1d`.",
    )


class Index(Frozen):
    """When predictions are made."""

    event: Names | None = Field(
        None, min_length=1, description="The index event: a concept, or any of several."
    )
    dates: IndexDates | None = Field(
        None, description="Your own table of patients and index times, in place of `event`."
    )
    pick: Pick | None = Field(
        None,
        description="Which of a patient's index events to use. The default is `first`, or `every` "
        "with `dates` or `every`.",
    )
    at: Literal["start", "end"] = Field(
        "start", description="Predict at the event's start or at its end."
    )
    offset: Offset = Field(
        timedelta(0), description="Shifts the index time, such as `24h` or `-1d`."
    )
    every: Duration | None = Field(
        None, description="Repeat the prediction at this interval until the event ends."
    )
    until: Until | None = Field(
        None, description="The event that ends repeated predictions instead."
    )
    cases: Cases | None = Field(
        None,
        description="Makes a case-control design. The other keys then give the controls' index "
        "times.",
    )

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        exactly_one(self, "event", "dates")
        if self.every is not None and self.every < timedelta(minutes=1):
            raise ValueError("`every` must be at least 1min.")
        if self.until and not self.every:
            raise ValueError("`until` ends repeated predictions. Add `every`, such as `every: 1h`.")
        if self.dates and self.at == "end":
            raise ValueError("`at: end` needs an `event`.")
        if self.every and not self.until and (self.dates or self.at == "end"):
            raise ValueError(
                "`every` repeats predictions, so it needs an end. Add `until`, such as discharge."
            )
        if self.every and self.cases:
            raise ValueError("A case-control design cannot repeat predictions with `every`.")
        return self

    @property
    def rule(self) -> Pick:
        return self.pick or ("every" if self.dates or self.every else "first")


class Cohort(Frozen):
    """Named criteria. Each is a line of the attrition table."""

    index: Index | None = Field(None, description="In records, when predictions are made.")
    observed_before: Duration = Field(
        timedelta(0), description="The observation time that a row needs before its index time."
    )
    include: dict[str, Expression] = Field(
        {}, description="Inclusion criteria. A row must meet all of them."
    )
    exclude: dict[str, Expression] = Field(
        {}, description="Exclusion criteria. A row must meet none of them."
    )
    development_only: dict[str, Expression] = Field(
        {}, description="Like `include`, but not applied to patients who are scored later."
    )
