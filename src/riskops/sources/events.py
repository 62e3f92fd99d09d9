"""The one typed event table, and what a source of patient records offers.

Times are whole microseconds, as in `core.timestamps`.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa

from riskops.core.errors import DataError
from riskops.core.findings import Finding
from riskops.core.frozen import Frozen
from riskops.core.masking import is_small
from riskops.core.timestamps import FOREVER
from riskops.sources.engines.workspace import Workspace

SYNTHETIC = "riskops synth"
"""The name that made-up records carry in their own metadata."""

EVENT_COLUMNS = {
    "end_time": "BIGINT",  # FOREVER while the event goes on.
    "available_at": "BIGINT",  # When the event was on record.
    "result_available_at": "BIGINT",  # When its value and text were, if later: a stay's end.
    "value": "DOUBLE",
    "text": "VARCHAR",
    "abnormal": "BOOLEAN",
    "setting": "VARCHAR",
    "visit_end": "BIGINT",  # The end of the visit that the event belongs to.
}
"""What an event has beside `subject`, `time` and the columns that key its code."""

_NOT_BEFORE_THE_EVENT = ("end_time", "available_at")


def typed_events(keys: Iterable[str], columns: Mapping[str, str], relation: str) -> str:
    """A query for the event table, from SQL for some of its columns over a relation.

    The relation has `subject`, `time` and the keys. An event is over, and on record, at its own
    time unless the SQL gives a later one.
    """
    typed = {name: f"({columns.get(name, 'NULL')})::{to}" for name, to in EVENT_COLUMNS.items()}
    typed |= {name: f"greatest(time, {typed[name]})" for name in _NOT_BEFORE_THE_EVENT}
    listed = [*keys, "subject", "time", *(f"{sql} AS {name}" for name, sql in typed.items())]
    return f"SELECT {', '.join(listed)} FROM {relation}"


@dataclass(frozen=True)
class Code:
    """One entry of a source's dictionary: all that its events of one kind have in common."""

    key: tuple[Any, ...]
    """The values of `EventSource.keys` that pick out those events."""
    code: str
    source_code: str = ""
    domain: str = ""
    unit: str = ""
    answer: str | None = None
    """A coded result, in words."""
    aliases: tuple[str, ...] = ()
    events: int = 0
    table: str = ""
    """The part of the source that it comes from, if the format has parts."""
    is_mapped: bool = True
    """False for the one code under which a source pools all that it could not map."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.code, self.source_code, *self.aliases)))


class SourceProfile(Frozen):
    """What a version remembers of its source, so that it can read a request in the same way."""

    common_codes: tuple[str, ...] = ()
    """The codes that were seen often enough to name."""
    tables: dict[str, tuple[str, ...]] = {}
    """For each part of the source, the common codes that came from it alone."""
    states_domains: bool = False
    """Whether each event's domain was given apart from its code."""
    states_ends: bool = False
    """Whether events had a column for their end."""
    exact_midnights: tuple[str, ...] | None = None
    """As in `EventSource`."""
    dated_index: bool = False
    """Whether every index time was a date, so that a midnight stamp stands for one too."""


class EventSource(ABC):
    """Patient records of any format, as the event table in a workspace."""

    db: Workspace
    keys: tuple[str, ...]
    columns: Collection[str] = tuple(EVENT_COLUMNS)
    """The `EVENT_COLUMNS` that can tell something. Queries leave out the others, for speed."""
    subject_type: pa.DataType = pa.string()
    data_cutoff = FOREVER
    """Nothing after this time is on record yet."""
    common_end: int | None = None
    """When everyone's observation ends, if that is known without reading `periods`."""
    exact_midnights: Collection[str] | None = None
    """Where a midnight stamp can stand for a date, the codes for which it does not."""
    is_synthetic = False
    findings: tuple[Finding, ...] = ()

    @cached_property
    def codes(self) -> list[Code]:
        return sorted(self.dictionary(), key=lambda code: (code.code, code.unit, repr(code.key)))

    @abstractmethod
    def dictionary(self) -> Iterable[Code]:
        """Every code that occurs, in any order."""

    @abstractmethod
    def events(self, codes: Sequence[Code], needs: set[str]) -> str:
        """A query for the event table, with at least the events of these codes.

        `setting` and `visit_end` may be left null unless they are among the `needs`.
        """

    @property
    @abstractmethod
    def patients(self) -> str:
        """A relation of `subject`, `birth`, `sex`, `race` and `ethnicity`."""

    @property
    @abstractmethod
    def periods(self) -> str:
        """A relation of `subject`, `period_start` and `period_end`. Periods do not touch."""

    def descendants(self, roots: Sequence[str]) -> dict[str, list[str]]:
        """The codes at or under each root. A root that the vocabulary lacks is left out."""
        raise DataError(
            "`descendants_of` needs a vocabulary, and these records have none. List the codes."
        )

    def classes(self, name: str) -> dict[str, list[str]]:
        """The codes at or under each concept of a class, such as `ATC 3rd`."""
        raise DataError("`ancestor` needs OMOP's vocabulary. Use `prefix` or `mapping`.")

    def own_subjects(self, subjects: pa.Array) -> pa.Array:
        """Identifiers given as text, in the source's own type."""
        try:
            return subjects.cast(self.subject_type)
        except pa.ArrowInvalid:
            raise DataError(
                "These records identify patients by whole numbers, and an id given is not one."
            ) from None

    def profile(self, dated_index: bool) -> SourceProfile:
        codes = (code for code in self.codes if not is_small(code.events))
        common = sorted({name for code in codes for name in (code.code, code.source_code) if name})
        origins, tables = defaultdict(set), defaultdict(list)
        for code in self.codes:
            for name in (code.code, code.source_code):
                origins[name].add(code.table)
        for name in common:
            if len(origins[name]) == 1 and (table := min(origins[name])):
                tables[table].append(name)
        exact = self.exact_midnights
        return SourceProfile(
            common_codes=tuple(common),
            tables={table: tuple(names) for table, names in tables.items()},
            states_domains="domain" in self.keys,
            states_ends="end_time" in self.columns,
            exact_midnights=None if exact is None else tuple(c for c in common if c in exact),
            dated_index=dated_index,
        )
