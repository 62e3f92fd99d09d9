"""The alerts, the outbox and where checks stopped, as riskops 0.1.0 wrote them."""

from riskops.core.migrations.portable import execute_script

revision = "0001"
down_revision = None

_STATEMENTS = """
CREATE TABLE IF NOT EXISTS alerts (
    id INTEGER PRIMARY KEY, model TEXT, version INTEGER, topic TEXT, kind TEXT, variable TEXT,
    message TEXT, status TEXT, rows INTEGER, since TEXT, opened_at TEXT, resolved_at TEXT,
    acknowledged_by TEXT, reason TEXT
);
CREATE TABLE IF NOT EXISTS outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT, model TEXT, version INTEGER, destination TEXT,
    content TEXT, attempts INTEGER DEFAULT 0, due REAL DEFAULT 0, error TEXT
);
CREATE TABLE IF NOT EXISTS watched (
    model TEXT, version INTEGER, state TEXT, PRIMARY KEY (model, version)
)
"""


def upgrade() -> None:
    execute_script(_STATEMENTS)
