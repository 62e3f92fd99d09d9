"""What the log, the keys and the alerts need of a database."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from riskops.core.errors import RiskopsError
from riskops.core.migrations import Migrations
from riskops.core.settings import Settings

WAIT_SECONDS = 10
_VALUES_AT_ONCE = 2000


class LogError(RiskopsError):
    """The prediction log, the keys or the alerts cannot be read or written."""


@dataclass(frozen=True)
class DatabaseSchema:
    """A group of tables. Each has an SQLite file of its own; on a server they sit together."""

    title: str
    migrations: Migrations
    path: tuple[str, ...]
    """Of its file, in the private store."""
    format: int = 0
    """The file's `user_version`, which a revision raises if 0.1.0 must not write to it."""

    def file(self, settings: Settings) -> Path:
        return settings.private_folder(*self.path[:-1]) / self.path[-1]


class Transaction(Protocol):
    """Takes SQL that SQLite and PostgreSQL both accept, with `?` for each parameter."""

    def execute(self, query: str, parameters: Sequence[Any] = (), /) -> Any: ...

    def executemany(self, query: str, parameters: Iterable[Sequence[Any]], /) -> Any: ...


class Database(ABC):
    """One connection, which threads take in turn. Every backend guarantees that:

    - a transaction is stored whole or not at all, and once it has ended it outlives `kill -9`;
    - nothing waits without a deadline, and every fault is a LogError that quotes no value;
    - any number of processes may use the same tables.
    """

    @abstractmethod
    def transaction(
        self, write: bool = True, alone: bool = False
    ) -> AbstractContextManager[Transaction]:
        """Transactions that are `alone` take turns. One that does not write sees one snapshot."""

    @abstractmethod
    def last_settled(self, table: str, column: str) -> int:
        """The highest serial number such that no row with a lower one can still appear."""

    @abstractmethod
    def lock(self, name: str, seconds: float) -> AbstractContextManager[None]:
        """Held across transactions by one process at a time, and freed if that process dies."""

    @abstractmethod
    def check(self) -> None:
        """Raise LogError unless it can be written."""

    @abstractmethod
    def checkpoint(self) -> None:
        """Do the housekeeping that would otherwise delay a writer."""

    @abstractmethod
    def close(self) -> None: ...


def select_among(
    db: Transaction, query: str, values: Iterable[Any], *before: Any
) -> list[tuple[Any, ...]]:
    """The rows of a query that has `IN ({})` for the values, after its other parameters."""
    every, rows = list(values), []
    for start in range(0, len(every), _VALUES_AT_ONCE):
        some = every[start : start + _VALUES_AT_ONCE]
        rows += db.execute(query.format(", ".join("?" * len(some))), (*before, *some)).fetchall()
    return rows
