"""An SQLite file in the private store."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from filelock import FileLock

from riskops.core.settings import Settings
from riskops.prediction_log.database.base import (
    WAIT_SECONDS,
    Database,
    DatabaseSchema,
    LogError,
    Transaction,
)


class SqliteDatabase(Database):
    """Writers take turns, so serial numbers commit in order."""

    def __init__(self, schema: DatabaseSchema, settings: Settings) -> None:
        self.file, self._schema = schema.file(settings), schema
        self._turn = threading.Lock()
        with self._loudly():
            if not self.file.exists():  # Closing a handle would drop this process's locks.
                self.file.touch(mode=0o600)
            self._inode = self.file.stat().st_ino
            self._connection = connection = sqlite3.connect(
                self.file, WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
            found = connection.execute("PRAGMA user_version").fetchone()[0]
            if found > schema.format:
                raise LogError(
                    f"{self.file} is in format {found}, and this riskops reads up to "
                    f"{schema.format}. Upgrade riskops."
                )
            connection.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;"
                "PRAGMA wal_autocheckpoint = 20000;"
            )
            schema.migrations.upgrade_file(self.file, settings)

    @contextmanager
    def transaction(self, write: bool = True, alone: bool = False) -> Iterator[Transaction]:
        with self._turn, self._loudly():
            if self.file.stat().st_ino != self._inode:
                raise OSError("it was replaced while in use")
            with self._connection as connection:
                connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield connection

    def last_settled(self, table: str, column: str) -> int:
        with self.transaction(write=False) as db:
            return db.execute(f"SELECT max({column}) FROM {table}").fetchone()[0] or 0

    @contextmanager
    def lock(self, name: str, seconds: float) -> Iterator[None]:
        with ExitStack() as stack:
            try:
                stack.enter_context(FileLock(self.file.with_name(f"{name}.lock"), seconds))
            except TimeoutError:
                raise LogError(f"Another process has held `{name}` for {seconds:g} s.") from None
            yield

    def check(self) -> None:
        with self.transaction() as db:
            db.execute(f"PRAGMA user_version = {self._schema.format}")

    def checkpoint(self) -> None:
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
            raise LogError(f"{self._schema.title} {self.file} cannot be used: {reason}.") from None
