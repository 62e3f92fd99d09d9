"""What an adapter must say about its format: how files give events, and how a request does."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import pyarrow as pa

from riskops.core.settings import Settings
from riskops.sources.engines.workspace import Workspace
from riskops.sources.events import Code, EventSource, SourceProfile
from riskops.spec.data import RecordsData

DataT = TypeVar("DataT", bound=RecordsData)

SentEvent = Mapping[str, Any]
"""One of a request's `events`."""

SENT_COLUMNS = {
    "domain": pa.string(),
    "origin": pa.string(),  # Its code's `table`, if training saw only one.
    "time": pa.int64(),
    "ended": pa.int64(),
    "has_end": pa.bool_(),  # Whether `end` was stated at all, if only as null.
    "known": pa.int64(),
    "visit_end": pa.int64(),
    "value": pa.float64(),
    "text": pa.string(),
    "abnormal": pa.bool_(),
    "setting": pa.string(),
    "is_diagnosis": pa.bool_(),  # A condition, or an ICD code in another domain.
    "record": pa.uint64(),
}
"""A request's events as they were stated, before any rule of the format is applied."""

DURATIONS = frozenset({"end_time", "covered_until"})
"""What `active` and `days` read."""


class Adapter(ABC, Generic[DataT]):
    """One format's rules. Those that derive an event's columns are SQL, written once: `open`
    applies them to the source's rows, and `request_events` to a request's.

    A module or package in `sources/adapters` names its subclass as `ADAPTER`.
    """

    key: ClassVar[str]
    """The key under `data` that states this format."""
    number_fields: ClassVar[Mapping[str, str]] = {}
    """Further numbers that a request's event may have, each with its meaning."""
    stand_ins: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    """For a field, those from which the rules derive it."""
    midnight_is_a_date: ClassVar[bool] = False
    allows_untimed_events: ClassVar[bool] = False

    def __init__(self, data: DataT) -> None:
        self.data = data

    @abstractmethod
    def open(
        self, db: Workspace, settings: Settings, subjects: Sequence[str] | None, stack: ExitStack
    ) -> EventSource:
        """The source's records, or only some patients'. `stack` closes whatever this opens."""

    @abstractmethod
    def request_columns(self, profile: SourceProfile) -> Mapping[str, str]:
        """SQL for the event table's columns, over `SENT_COLUMNS` and `number_fields`."""

    def fields_needed(self, code: Code, reads: set[str]) -> set[str]:
        """Fields that a caller must know of: at least one event in a request must have each."""
        return reads & {"abnormal", "setting"}

    def request_events(self, source: EventSource, events: str, needs: set[str]) -> str:
        """A query over a request's event table, with any of the `needs` that take other events."""
        return f"FROM {events}"

    def describe(self, code: Code) -> Code:
        """A request's code, with all that the source's dictionary would say of it."""
        return code

    def check_event(
        self, event: SentEvent, code: Code, reads: set[str], profile: SourceProfile
    ) -> None:
        """Raise DataError if the event leaves out something that decides what the model `reads`."""

    @classmethod
    def recognises(cls, location: Path | str, like: RecordsData) -> bool:
        """Whether a path, or a URL given as text, shows that it holds this format."""
        return False

    @classmethod
    def keys_at(cls, location: Path | str, like: RecordsData) -> dict[str, Any]:
        """The keys that state the records there, for a model whose own source is `like`."""
        return {cls.key: str(location)}
