"""The monitor's tables: alerts, the outbox, and what it has worked out from the log."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from riskops.core.migrations import Migrations
from riskops.core.settings import Settings
from riskops.prediction_log.database import DatabaseSchema, Transaction, open_database

_TABLES = ("alerts", "outbox", "watched", "followed", "blocks", "block_rows", "block_days")
ALERT_SCHEMA = DatabaseSchema(
    "The alerts",
    Migrations("alerts", Path(__file__).with_name("migrations"), _TABLES),
    ("monitoring", "alerts.db"),
)


@contextmanager
def opened(settings: Settings) -> Iterator[Transaction]:
    """One transaction, so that an alert never changes without its deliveries being queued."""
    with (
        closing(open_database(ALERT_SCHEMA, settings)) as database,
        database.transaction(alone=True) as db,
    ):
        yield db
