"""Keep every outcome message, and record voided periods. Each stored outcome becomes a message."""

from riskops.core.migrations.portable import execute_script

revision = "0002"
down_revision = "0001"

# An episode was `ID@INDEX_TIME`, or the prediction's own id if the row had none.
_STATEMENTS = """
CREATE TABLE outcome_messages (
    message INTEGER PRIMARY KEY AUTOINCREMENT, model TEXT, id TEXT, episode TEXT,
    index_time INTEGER, outcome TEXT, time INTEGER, treated INTEGER, correction INTEGER,
    recorded_at INTEGER, caller TEXT
);
INSERT INTO outcome_messages (model, id, episode, outcome, time, treated, correction, recorded_at,
    caller)
SELECT o.model, p.id, o.episode, outcome, time, treated, 0, recorded_at, caller FROM outcomes o
LEFT JOIN (SELECT DISTINCT model, episode, id FROM predictions) p
    ON p.model = o.model AND p.episode = o.episode
ORDER BY recorded_at;
DROP TABLE outcomes;
CREATE INDEX messages_by_id ON outcome_messages (model, id) WHERE id IS NOT NULL;
CREATE INDEX messages_by_episode ON outcome_messages (episode) WHERE id IS NULL;
CREATE INDEX by_champion ON predictions (champion_prediction_id)
    WHERE champion_prediction_id IS NOT NULL;
CREATE TABLE voids (
    void INTEGER PRIMARY KEY, model TEXT, first_logged INTEGER, last_logged INTEGER,
    reason TEXT, voided_by TEXT, recorded_at INTEGER
);
ALTER TABLE layouts ADD COLUMN time_zone TEXT;
PRAGMA user_version = 2
"""


def upgrade() -> None:
    execute_script(_STATEMENTS)
