"""Group alerts into incidents, and keep what each check has already worked out from the log."""

from riskops.core.migrations.portable import execute_script

revision = "0002"
down_revision = "0001"

_STATEMENTS = """
ALTER TABLE alerts ADD COLUMN incident INTEGER;
ALTER TABLE alerts ADD COLUMN size REAL;
UPDATE alerts SET incident = id;
ALTER TABLE watched ADD COLUMN feeds TEXT;
CREATE TABLE followed (model TEXT, version INTEGER, state TEXT, PRIMARY KEY (model, version));
CREATE TABLE blocks (
    model TEXT, version INTEGER, first_cursor INTEGER, last_cursor INTEGER, waiting INTEGER,
    closed INTEGER, early INTEGER, in_training INTEGER, overdue INTEGER, next_closing INTEGER,
    last_time INTEGER, PRIMARY KEY (model, version, first_cursor)
);
CREATE TABLE block_rows (
    model TEXT, version INTEGER, first_cursor INTEGER, cursors BLOB, judged BLOB,
    PRIMARY KEY (model, version, first_cursor)
);
CREATE TABLE block_days (
    model TEXT, version INTEGER, first_cursor INTEGER, day INTEGER, due REAL, arrived REAL,
    judged REAL, observed REAL, expected REAL, variance REAL,
    PRIMARY KEY (model, version, first_cursor, day)
)
"""


def upgrade() -> None:
    execute_script(_STATEMENTS)
