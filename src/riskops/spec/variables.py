"""`variables`: expressions, and aggregates over concepts."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from riskops.core.durations import Duration, format_duration, parse_duration
from riskops.core.expressions import Expression
from riskops.core.frozen import Frozen
from riskops.spec.concepts import ConceptCatalogue
from riskops.spec.data import Names
from riskops.spec.fields import Location, Text, exactly_one, one_or_many

COUNTING = ("any", "active", "count", "days", "recency")
"""Aggregates that are false or 0 without events."""
OF_VALUES = ("first", "last", "min", "max", "mean", "sum", "change", "slope")
AGGREGATES = (*COUNTING, *OF_VALUES, "days_since", "days_since_first")

EventField = Literal["value", "text", "code", "unit", "setting", "abnormal"]


def _as_written(span: Any) -> str:
    parsed = parse_duration(span)
    return span.replace(" ", "") if isinstance(span, str) else format_duration(parsed)


_Window = Annotated[str, BeforeValidator(_as_written, json_schema_input_type=Duration)]


class Aggregate(Frozen):
    """One aggregate key, which names a concept or several, and the window that it sees."""

    any: Names | None = Field(None, description="Whether an event of this concept occurred.")
    active: Names | None = Field(
        None, description="Whether an event of this concept is ongoing, such as a prescription."
    )
    count: Names | None = Field(None, description="The number of events.")
    days: Names | None = Field(None, description="The number of distinct days that events cover.")
    recency: Names | None = Field(
        None, description="How recent the event is, as an ordinal band. 0 means never."
    )
    first: Names | None = Field(None, description="The earliest value. Missing without events.")
    last: Names | None = Field(None, description="The latest value. Missing without events.")
    min: Names | None = Field(None, description="The lowest value. Missing without events.")
    max: Names | None = Field(None, description="The highest value. Missing without events.")
    mean: Names | None = Field(None, description="The mean value. Missing without events.")
    sum: Names | None = Field(None, description="The sum of the values. Missing without events.")
    change: Names | None = Field(None, description="The last value minus the first.")
    slope: Names | None = Field(None, description="The least-squares slope of the values, per day.")
    days_since: Names | None = Field(None, description="Days since the latest event.")
    days_since_first: Names | None = Field(None, description="Days since the earliest event.")
    within: _Window | tuple[_Window, ...] | None = Field(
        None, description="The lookback window. A list gives a variable for each entry."
    )
    lag: Duration = Field(
        timedelta(0), description="Ignore events within this period before the index time."
    )
    since: Names | None = Field(
        None, description="Start the window at the latest event of this concept."
    )
    field: EventField = Field(
        "value", description="The part of the event that `first` and `last` return."
    )
    bands: Annotated[tuple[Duration, ...], one_or_many(Duration)] = Field(
        (), description="The limits of `recency`'s bands, such as `[1y, 5y]`."
    )
    from_: Literal["first", "last"] = Field(
        "last", alias="from", description="Whether `recency` uses the first or the last event."
    )
    by_code: int | None = Field(
        None,
        ge=1,
        le=20_000,
        description="Make one variable for each of this many most frequent codes.",
    )
    prefix: int | None = Field(None, ge=1, description="Group codes by their first characters.")
    ancestor: Text | None = Field(None, description="Group by an OMOP class, such as `ATC 3rd`.")
    mapping: Location | None = Field(None, description="Group by a table of `code` and `group`.")

    @model_validator(mode="before")
    @classmethod
    def _windows_are_durations(cls, stated: Any) -> Any:
        within = stated.get("within") if isinstance(stated, dict) else None
        for span in within if isinstance(within, list | tuple) else filter(None, [within]):
            parse_duration(span)
        return stated

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        exactly_one(self, *AGGREGATES)
        groupings = [key for key in ("prefix", "ancestor", "mapping") if getattr(self, key)]
        faults = {
            "Name at least one concept.": not self.concepts,
            "`within` needs at least one duration.": self.within == (),
            "`lag` must be shorter than `within`, which also counts from the index time.": any(
                span is not None and span < self.lag for span in self.windows.values()
            ),
            "`field` goes with `first` or `last`.": self.field != "value"
            and self.kind not in ("first", "last"),
            "`recency` needs `bands`, such as `[1y, 5y]`.": self.recency and not self.bands,
            "`bands` and `from` go with `recency`.": not self.recency
            and (self.bands or self.from_ != "last"),
            "`bands` must rise.": list(self.bands) != sorted(set(self.bands)),
            f"`by_code` goes with {', '.join(COUNTING)}. For values, use a set of concepts.": (
                self.by_code and self.kind not in COUNTING
            ),
            "Grouping codes needs `by_code`.": groupings and not self.by_code,
            "Give only one of `prefix`, `ancestor` and `mapping`.": len(groupings) > 1,
        }
        if found := [message for message, applies in faults.items() if applies]:
            raise ValueError(" ".join(found))
        return self

    @property
    def kind(self) -> str:
        return next(key for key in AGGREGATES if getattr(self, key) is not None)

    @property
    def concepts(self) -> tuple[str, ...]:
        return tuple(getattr(self, self.kind))

    @property
    def windows(self) -> dict[str, timedelta | None]:
        """Each window, under the ending that it gives to the variable's name."""
        if isinstance(self.within, tuple):
            return {f"_{span}": parse_duration(span) for span in self.within}
        return {"": parse_duration(self.within) if self.within else None}

    def fan_out(
        self, name: str, catalogue: ConceptCatalogue
    ) -> Iterator[tuple[str, tuple[str, ...], timedelta | None]]:
        """Each variable's name, concepts and window."""
        first, *others = self.concepts
        parts = {"": catalogue.flatten(self.concepts)}
        if first in catalogue.sets and not others and not self.by_code:
            parts = {f"_{member}": (f"{first}.{member}",) for member in catalogue.sets[first]}
        for member, concepts in parts.items():
            for ending, within in self.windows.items():
                yield name + member + ending, concepts, within


class MissingShare(Frozen):
    missing_share: Names = Field(
        min_length=1,
        description="The share of these variables that is missing. Takes `*` wildcards.",
    )


def _form(stated: Any) -> str:
    if isinstance(stated, dict):
        return "MissingShare" if "missing_share" in stated else "Aggregate"
    return type(stated).__name__ if isinstance(stated, Frozen) else "expression"


Variable = Annotated[
    Annotated[Expression, Tag("expression")]
    | Annotated[Aggregate, Tag("Aggregate")]
    | Annotated[MissingShare, Tag("MissingShare")],
    Discriminator(_form),
]
