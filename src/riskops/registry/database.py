"""Transactions on the registry's database, on SQLite or PostgreSQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from riskops.core.errors import RiskopsError
from riskops.core.migrations import Migrations
from riskops.core.settings import Settings
from riskops.registry.mlflow.schema import has_shipped_revision, prepare_mlflow_tables

MIGRATIONS = Migrations(
    "registry", Path(__file__).with_name("migrations"), ("riskops_ledger", "riskops_schema")
)

_BEGIN = {
    "sqlite": ("BEGIN", "BEGIN IMMEDIATE"),
    "postgresql": (
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
        "SELECT pg_advisory_xact_lock(hashtext('riskops'))",
    ),
}


def database_url(uri: str) -> sa.URL:
    try:
        url = sa.make_url(uri)
    except (sa.exc.ArgumentError, ValueError):
        url = sa.URL.create("unknown")
    if url.get_backend_name() not in _BEGIN or not url.database:
        raise RiskopsError(
            "The registry's address is not understood. MLFLOW_TRACKING_URI takes http://HOST:PORT, "
            "and a database is sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME."
        )
    return url.set(drivername="postgresql+psycopg") if url.drivername == "postgresql" else url


class RegistryDatabase:
    def __init__(self, url: sa.URL) -> None:
        self.uri = url.render_as_string(hide_password=False)
        self.file = Path(str(url.database)).absolute() if url.drivername == "sqlite" else None
        if self.file and not self.file.exists():
            self.file.touch(mode=0o600)
        timeouts = {"timeout": 60} if self.file else {"connect_timeout": 10}
        # Registrations that wait for their lock must not use up the connections of its owner.
        self._engine = sa.create_engine(
            url, pool_pre_ping=True, max_overflow=-1, connect_args=timeouts
        )

    def migrate(self, settings: Settings) -> None:
        with self.transaction() as connection:
            current = MIGRATIONS.is_current(connection) and has_shipped_revision(connection)
        if not current:
            with self.transaction(writing=True) as connection:
                prepare_mlflow_tables(connection)
                MIGRATIONS.upgrade(connection, settings)

    @contextmanager
    def registration_lock(self) -> Iterator[None]:
        """Held across several transactions, ours and MLflow's. Decisions do not wait for it."""
        if self.file:
            from filelock import FileLock

            with FileLock(f"{self.file}.lock"):
                yield
        else:
            with self.transaction() as connection:
                connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('riskops run'))")
                yield

    @contextmanager
    def transaction(self, writing: bool = False) -> Iterator[sa.Connection]:
        """Readers get a snapshot. Writers are serialised, across threads, processes and hosts."""
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(_BEGIN[connection.dialect.name][writing])
                yield connection
        except sa.exc.DBAPIError as error:
            place, cause = self.file or self._engine.url, str(error.orig).splitlines()[0]
            raise RiskopsError(f"Cannot use the registry's database {place}: {cause}.") from None
