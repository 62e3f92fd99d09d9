"""The log's tables. Times are microseconds since 1970: in UTC for logging, else the model's own."""

from pathlib import Path

from riskops.core.migrations import Migrations
from riskops.prediction_log.database import DatabaseSchema

_TABLES = ("layouts", "batches", "predictions", "outcomes", "outcome_messages", "voids")
LOG_SCHEMA = DatabaseSchema(
    "The prediction log",
    Migrations("predictions", Path(__file__).with_name("migrations"), _TABLES),
    ("predictions.db",),
    format=2,
)
IS_VOID = """EXISTS (SELECT 1 FROM voids v
    WHERE v.model = p.model AND p.logged_at BETWEEN v.first_logged AND v.last_logged)"""
"""Of a row of `predictions p`."""
