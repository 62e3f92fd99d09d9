"""Format 1 of the log, as riskops 0.1.0 wrote it."""

from riskops.core.migrations.portable import execute_script

revision = "0001"
down_revision = None

_STATEMENTS = """
CREATE TABLE IF NOT EXISTS layouts (
    model TEXT, version INTEGER, window_days REAL, variables BLOB, subgroups TEXT, sparse TEXT,
    PRIMARY KEY (model, version)
);
CREATE TABLE IF NOT EXISTS batches (
    batch INTEGER PRIMARY KEY, rows INTEGER, kept INTEGER, size INTEGER, variables BLOB
);
CREATE TABLE IF NOT EXISTS predictions (
    cursor INTEGER PRIMARY KEY AUTOINCREMENT, prediction_id TEXT UNIQUE,
    model TEXT, version INTEGER, logged_at INTEGER, caller TEXT, champion_prediction_id TEXT,
    episode TEXT, id TEXT, subject TEXT, index_time INTEGER,
    risk REAL, flags TEXT, baseline REAL, in_cohort INTEGER, not_scorable TEXT,
    batch INTEGER, position INTEGER, superseded INTEGER DEFAULT 0
);
CREATE INDEX IF NOT EXISTS by_id ON predictions (model, id) WHERE id IS NOT NULL;
CREATE TABLE IF NOT EXISTS outcomes (
    model TEXT, episode TEXT, outcome TEXT, time INTEGER, treated INTEGER,
    recorded_at INTEGER, caller TEXT, PRIMARY KEY (model, episode)
);
PRAGMA user_version = 1
"""


def upgrade() -> None:
    execute_script(_STATEMENTS)
