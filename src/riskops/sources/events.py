"""The one typed event table, and what a source of patient records offers.

Times are whole microseconds, as in `core.timestamps`.
"""

import re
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
from riskops.core.timestamps import DAY, FOREVER, day_sql
from riskops.sources.calendar import Calendar
from riskops.sources.engines.workspace import Workspace
from riskops.sources.time_zones import TimeForms

SYNTHETIC = "riskops synth"
"""The name that made-up records carry in their own metadata."""

EVENT_COLUMNS = {
    "end_time": "BIGINT",  # FOREVER while it goes on. Null if it is on a day before the start.
    "available_at": "BIGINT",  # When the event was on record.
    "result_available_at": "BIGINT",  # When its value and text were, if later: a stay's end.
    "value": "DOUBLE",
    "text": "VARCHAR",
    "abnormal": "BOOLEAN",
    "setting": "VARCHAR",
    "visit_end": "BIGINT",  # The end of the visit that the event belongs to.
    "record": "UBIGINT",  # Shared by rows that stand for one thing, such as a row loaded twice.
}
"""What an event has beside `subject`, `time` and the columns that key its code."""

LONGEST_STAY = 365 * DAY
"""A stay that is still open after this long was never closed in the records."""
_FAR = 20 * 365 * DAY
_ICD_DIAGNOSIS = re.compile(r"ICD(9CM|10|10CM|10GM|10CN)/", re.IGNORECASE)


def is_icd(code: str) -> bool:
    """Whether a code, or a pattern, is of one of the ICD's lists of diagnoses."""
    return bool(_ICD_DIAGNOSIS.match(code))


def is_open_sql(start: str, end: str) -> str:
    """Whether a stay has no end, or one such as 9999-12-31."""
    return f"({end} > {start} + {_FAR})"


def typed_events(keys: Iterable[str], columns: Mapping[str, str], relation: str) -> str:
    """A query for the event table, from SQL for some of its columns over a relation.

    The relation has `subject`, `time` and the keys. An event is over, and on record, at its own
    time unless the SQL gives a later one. An end on an earlier day than the start is no end, and
    what the event ends with is then never known.
    """
    typed = {name: f"({columns.get(name, 'NULL')})::{to}" for name, to in EVENT_COLUMNS.items()}
    end = typed["end_time"]
    typed["end_time"] = f"""CASE WHEN {end} >= time THEN {end}
        WHEN {end} IS NULL OR {day_sql(end)} = {day_sql("time")} THEN time END"""
    result = typed["result_available_at"]
    typed["result_available_at"] = f"""CASE WHEN {result} < time
        AND {day_sql(result)} < {day_sql("time")} THEN {FOREVER} ELSE {result} END"""
    typed["available_at"] = f"greatest(time, {typed['available_at']})"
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
    answer_code: str = ""
    """The same result's code, such as `LOINC/LA18976-3`."""
    events: int = 0
    table: str = ""
    """The part of the source that it comes from, if the format has parts."""
    is_mapped: bool = True
    """False for the one code under which a source pools all that it could not map."""
    last_day: int | None = None
    """Of its latest event, in days since 1970."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.code, self.source_code, *self.aliases)))


class UnknownIdError(DataError):
    """The fault is in the id that was asked for, not in the source."""


class Feed(Frozen):
    """A table, or a concept, that fed a version's variables."""

    share: float
    """Of all the source's events."""
    is_live: bool
    """False if it had stopped before the source's other records did."""
    max_silence: int | None = None
    """For a table, the most days that could pass without a record."""


class SourceProfile(Frozen):
    """What a version remembers of its source: how to read a request alike, and what to expect."""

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
    has_lookalikes: bool = False
    """Whether distinct rows gave equal events, so that equal events in a request may be real."""
    table_feeds: dict[str, Feed] = {}
    concept_feeds: dict[str, Feed] = {}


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
    """What reading has shown so far."""
    time_forms: TimeForms = {}
    asked_at: int | None = None
    """When only some patients are read, the latest time at which they are to be scored."""

    @cached_property
    def codes(self) -> list[Code]:
        return sorted(self.dictionary(), key=lambda code: (code.code, code.unit, repr(code.key)))

    @cached_property
    def share_without_icd(self) -> float:
        """Of the diagnoses, those that are coded only in SNOMED."""
        diagnoses = [code for code in self.codes if code.domain == "condition"]
        standard = (code for code in diagnoses if code.code.startswith(("SNOMED/", "OMOP/")))
        bare = (c.events for c in standard if c.is_mapped and not any(map(is_icd, c.names)))
        return sum(bare) / max(sum(code.events for code in diagnoses), 1)

    @abstractmethod
    def dictionary(self) -> Iterable[Code]:
        """Every code that occurs, in any order."""

    @property
    @abstractmethod
    def calendar(self) -> Calendar:
        """Of the records that were read, by `Code.table`."""

    @property
    def knows_ends(self) -> bool:
        """Whether a stay without an end is one that goes on."""
        return "end_time" in self.columns

    def lacks(self, table: str) -> bool:
        """Whether one of the format's tables is not there at all."""
        return False

    def has_records(self, table: str, since: int | None) -> bool:
        """Whether any patient at all has a record in a table, on or after a day."""
        return True

    def never_closed_sql(self, start: str, end: str) -> str:
        """A test for a stay that has been open for too long to be true."""
        return f"({is_open_sql(start, end)} AND {start} < {self._present_sql} - {LONGEST_STAY})"

    @property
    def _present_sql(self) -> str:
        end = self.calendar.end
        return str(self.asked_at or (end.last_day * DAY if end else 0))

    @abstractmethod
    def events(self, codes: Sequence[Code], needs: set[str]) -> str:
        """A query for the event table, with at least the events of these codes.

        `setting`, `visit_end` and `record` may be left null unless they are among the `needs`.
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

    def mapped_diagnoses(self, patterns: Sequence[str]) -> list[str] | None:
        """The standard codes that some ICD codes map to. None if no vocabulary tells."""
        return None

    def has_in_vocabulary(self, patterns: Sequence[str]) -> bool:
        """Whether some of the patterns name a real code, whether or not any event has it."""
        return False

    def kinds_of_visit(self, codes: Sequence[str]) -> list[str]:
        """The codes beneath those of some visits, such as an intensive care stay's."""
        return []

    def classes(self, name: str) -> dict[str, list[str]]:
        """The codes at or under each concept of a class, such as `ATC 3rd`."""
        raise DataError("`ancestor` needs OMOP's vocabulary. Use `prefix` or `mapping`.")

    def own_subjects(self, subjects: pa.Array) -> pa.Array:
        """Identifiers given as text, in the source's own type."""
        try:
            return subjects.cast(self.subject_type)
        except pa.ArrowInvalid:
            raise UnknownIdError(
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
