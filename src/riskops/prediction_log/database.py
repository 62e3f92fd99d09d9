"""The log's SQLite file and its format. Times are microseconds since 1970, in UTC."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from riskops.core.errors import RiskopsError
from riskops.core.migrations import Migrations
from riskops.core.settings import Settings

FORMAT = 1
"""The file's `user_version`, which a revision raises if earlier releases must not write to it."""
_WAIT_SECONDS = 10
MIGRATIONS = Migrations(
    "predictions",
    Path(__file__).with_name("migrations"),
    ("layouts", "batches", "predictions", "outcomes"),
)


class LogError(RiskopsError):
    """The prediction log cannot be read or written."""


class LogDatabase:
    """One connection, which threads take in turn. A commit outlives a killed process."""

    def __init__(self, settings: Settings) -> None:
        self.file = settings.private_folder() / "predictions.db"
        self._turn = threading.Lock()
        with self._loudly():
            if not self.file.exists():  # Closing a handle would drop this process's locks.
                self.file.touch(mode=0o600)
            self._inode = self.file.stat().st_ino
            self._connection = connection = sqlite3.connect(
                self.file, _WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
            found = connection.execute("PRAGMA user_version").fetchone()[0]
            if found > FORMAT:
                raise LogError(
                    f"{self.file} is in format {found}, and this riskops reads up to {FORMAT}. "
                    "Upgrade riskops."
                )
            connection.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;"
                "PRAGMA wal_autocheckpoint = 20000;"
            )
            MIGRATIONS.upgrade_file(self.file, settings)

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[sqlite3.Connection]:
        with self._turn, self._loudly():
            if self.file.stat().st_ino != self._inode:
                raise OSError("it was replaced while in use")
            with self._connection as connection:
                connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield connection

    def checkpoint(self) -> None:
        """Move commits from the journal to the file, without blocking a writer."""
        with self._turn, self._loudly():
            self._connection.execute("PRAGMA wal_checkpoint(PASSIVE)")

    def close(self) -> None:
        with self._turn:
            self._connection.close()

    @contextmanager
    def _loudly(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            reason = getattr(error, "strerror", None) or error
            raise LogError(f"The prediction log {self.file} cannot be used: {reason}.") from None


def now() -> int:
    return time.time_ns() // 1000


def micros(moment: datetime) -> int:
    """A time without a zone is taken as UTC."""
    aware = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return (aware - datetime.fromtimestamp(0, UTC)) // timedelta(microseconds=1)
