"""Bringing a database up to date with Alembic, after a backup."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa

from riskops.core.errors import RiskopsError
from riskops.core.files import replacing
from riskops.core.settings import Settings

_LOG = logging.getLogger(__name__)

_WAIT_SECONDS = 600
"""For another process that is backing up the same file."""


@dataclass(frozen=True)
class Migrations:
    """One database's ordered revisions: the files `0001_*.py`, `0002_*.py` and so on in `folder`.

    Each is an Alembic revision whose id is its number. Add files at the end, and change none.
    riskops 0.1.0 recorded no revision, so the first must leave that release's tables as they are.
    """

    name: str
    """Names the table that holds the revision, and the backups."""
    folder: Path
    tables: tuple[str, ...]
    """Every table that a revision has ever made."""

    @property
    def head(self) -> str:
        return max(file.name[:4] for file in self.folder.glob("[0-9]*.py"))

    def is_current(self, connection: sa.Connection) -> bool:
        """Quick, since it does not import Alembic. Refuses a database from a later release."""
        if not sa.inspect(connection).has_table(self._version_table):
            return False
        found = connection.scalar(sa.text(f"SELECT version_num FROM {self._version_table}")) or ""
        if found > self.head:
            raise RiskopsError(
                f"The {self.name} database is at revision {found}, and this riskops reads up to "
                f"{self.head}. Upgrade riskops."
            )
        return found == self.head

    def upgrade(self, connection: sa.Connection, settings: Settings) -> None:
        """In the caller's transaction, which must keep other writers out and not have written yet.

        A revision that fails leaves the database as it was.
        """
        if self.is_current(connection):
            return
        from alembic import command
        from alembic.config import Config

        if held := [t for t in self.tables if sa.inspect(connection).has_table(t)]:
            self._back_up(connection, held, settings)
        config = Config(attributes={"connection": connection, "version_table": self._version_table})
        options = {
            "script_location": Path(__file__).parent,
            "version_locations": self.folder,
            "path_separator": "newline",
        }
        for key, value in options.items():
            config.set_main_option(key, str(value).replace("%", "%%"))
        _LOG.debug("Migrating the %s database to revision %s", self.name, self.head)
        command.upgrade(config, "head")

    def upgrade_file(self, file: Path, settings: Settings) -> None:
        """The same for an SQLite file. Raises sqlite3.Error if it cannot be used."""
        with _connected(file) as connection:
            if not self.is_current(connection):
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                self.upgrade(connection, settings)

    def backups(self, settings: Settings) -> list[Path]:
        return sorted((settings.private_folder() / "backups").glob(f"{self.name}-*.db"))

    @property
    def _version_table(self) -> str:
        return f"riskops_{self.name}_version"

    def _back_up(self, connection: sa.Connection, tables: list[str], settings: Settings) -> None:
        """An SQLite file is copied to the private store. A server copies the tables itself."""
        stamp = f"before_{self.head}_{datetime.now(UTC):%Y%m%d_%H%M%S}"
        if connection.dialect.name != "sqlite":
            for table in tables:
                connection.exec_driver_sql(f"CREATE TABLE {table}_{stamp} AS TABLE {table}")
            return
        with (
            replacing(settings.private_folder("backups") / f"{self.name}-{stamp}.db") as draft,
            closing(sqlite3.connect(str(connection.engine.url.database))) as source,
            closing(sqlite3.connect(draft)) as copy,
        ):
            source.backup(copy)


@contextmanager
def _connected(file: Path) -> Iterator[sa.Connection]:
    url = sa.URL.create("sqlite", database=str(file))
    engine = sa.create_engine(url, poolclass=sa.NullPool, connect_args={"timeout": _WAIT_SECONDS})
    try:
        with engine.begin() as connection:
            yield connection
    except sa.exc.DBAPIError as error:
        raise error.orig or error from None
