"""How patient records become variables. All is resolved, so scoring needs no vocabulary."""

from datetime import timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

from riskops.cohort.plan import CohortPlan, Feature
from riskops.core.durations import UNITS, Duration
from riskops.core.frozen import Frozen
from riskops.core.timestamps import FOREVER, micros
from riskops.sources.events import SourceProfile
from riskops.sources.tables.columns import Column, ColumnKind
from riskops.spec.cohort import Index
from riskops.spec.concepts import ConceptRules
from riskops.spec.data import Data, RecordsData
from riskops.spec.variables import OF_VALUES

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Tag = tuple[str, ...]
"""One concept, or several of which any counts."""

DEATH: Tag = ("death",)
LASTING = {"active": "end_time", "days": "covered_until"}
"""Aggregates that also see an event that began before the window, by the column that they read."""

COUNTS_EVENTS = frozenset({"count", "sum", "mean", "slope"})
"""Aggregates that a repeated event would change."""


class CodeSet(ConceptRules):
    """A concept that needs neither a vocabulary nor a file."""

    patterns: tuple[str, ...]
    excepted: tuple[str, ...] = ()
    domain: str | None = None
    mapped: tuple[str, ...] = ()
    """The standard codes that its ICD codes map to. They match where an event has no ICD code."""
    usual: tuple[float, float] | None = None
    """A run of nines outside these bounds is a placeholder."""
    stated: str = ""
    """A digest of the concept as the spec stated it."""


class EventView(NamedTuple):
    """How a query sees events. Aggregates that agree on this can share one."""

    column: str
    since: Tag | None


class Measure(Frozen):
    """One aggregate, of one tag, in one window."""

    name: str
    aggregate: str
    tag: Tag
    within: Duration | None = None
    lag: Duration = timedelta(0)
    since: Tag | None = None
    field: str = "value"
    bands: tuple[Duration, ...] = ()
    """With bands, the aggregate is a number of days and the variable is its band."""

    @property
    def kind(self) -> ColumnKind:
        if self.aggregate in ("any", "active") or self.field == "abnormal":
            return "boolean"
        return "number" if self.field == "value" else "text"

    @property
    def view(self) -> EventView:
        column = self.field if self.aggregate in OF_VALUES else LASTING.get(self.aggregate, "time")
        return EventView(column, self.since)

    @property
    def window(self) -> tuple[int, int]:
        """How long before the index time it opens and closes."""
        endless = micros(self.lag) if self.aggregate == "active" else 2 * FOREVER
        return endless if self.within is None else micros(self.within), micros(self.lag)

    @property
    def lookback(self) -> int:
        """How long before the index time an event that it sees can have begun."""
        return 2 * FOREVER if self.aggregate in LASTING else self.window[0]


class CodeFamily(Frozen):
    """`by_code`: a sparse variable for each of the commonest codes, or groups of codes."""

    measure: Measure
    max_codes: int
    prefix: int | None = None
    cuts_any_code: bool = False
    """Whether `prefix` also cuts codes whose first digits mean nothing, as it did in format 1."""
    groups: dict[str, tuple[str, ...]] | None = None
    """The codes in each group, if they are grouped by ancestor or by a file."""
    labels: tuple[str, ...] = ()
    """The codes or groups that were chosen."""

    @property
    def variables(self) -> list[Feature]:
        name, kind = self.measure.name, self.measure.kind
        return [Feature(name=f"{name}_{label}", kind=kind, sparse=True) for label in self.labels]

    def narrowed(self, labels: list[str]) -> Self:
        groups = self.groups and {label: self.groups[label] for label in labels}
        return self.changed(groups=groups, labels=tuple(labels))


class EventsPlan(CohortPlan):
    knows_event_times = True

    source: Literal["records"] = "records"
    data: Data
    profile: SourceProfile = SourceProfile()
    concepts: dict[str, CodeSet]
    measures: tuple[Measure, ...]
    by_code: tuple[CodeFamily, ...] = ()
    facts: tuple[Column, ...] = ()
    index: Index
    observed_before: Duration = timedelta(0)
    outcome: Tag
    """It ends repeated predictions, and places the cases of a case-control design."""
    seed: int = 0

    def at(self, data: Data) -> Self:
        return self.changed(data=data)

    def in_zone(self, zone: str) -> Self:
        return super().in_zone(zone).changed(data=self.data.changed(time_zone=zone))

    @property
    def records(self) -> RecordsData:
        """`data`, which is never a table here."""
        assert isinstance(self.data, RecordsData)
        return self.data

    def sparse_features(
        self, coded: tuple[Feature, ...], matrix: "csr_array"
    ) -> "csr_array | None":
        """Of a column for each `by_code` variable, those that are features."""
        features = set(self.features)
        columns = [i for i, variable in enumerate(coded) if variable in features]
        return matrix if len(columns) == len(coded) else matrix[:, columns] if columns else None

    @cached_property
    def all_measures(self) -> list[Measure]:
        return [*self.measures, *(family.measure for family in self.by_code)]

    @cached_property
    def history(self) -> timedelta:
        """The longest window. A variable that sees all history is taken to need a year."""
        return max((m.within or UNITS["y"] for m in self.all_measures), default=timedelta(0))
