"""The prediction log: every answer given, with what the monitor needs, in the private store."""

import json
import sqlite3
import uuid
from datetime import UTC, datetime

import pyarrow as pa

from riskops.core.settings import private_folder
from riskops.model import RiskModel
from riskops.model.risk_model import Scores

FORMAT = 1
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS predictions (
    prediction_id TEXT PRIMARY KEY, model TEXT, version INTEGER, id TEXT, subject TEXT,
    index_time TEXT, risk REAL, baseline REAL, in_cohort INTEGER, variables TEXT, subgroups TEXT
);
PRAGMA user_version = {FORMAT};
"""


class PredictionLog:
    def __init__(self) -> None:
        file = private_folder() / "predictions.db"
        file.touch(mode=0o600)
        self._database = sqlite3.connect(file, timeout=30, check_same_thread=False)
        self._database.executescript(_SCHEMA)

    def append(
        self, name: str, version: int, model: RiskModel, scores: Scores, ids: list[str | None]
    ) -> list[str]:
        """Store the predictions, and give the id of each."""
        rows, now = scores.rows, datetime.now(UTC).replace(tzinfo=None)
        keys = [uuid.uuid4().hex for _ in ids]
        groups = {g.name: g.read(rows.values).to_pylist() for g in model.definition.subgroups}
        variables = rows.values.select(model.encoding.names).to_pylist()
        entries = [
            (
                key,
                name,
                version,
                ids[i],
                rows.subject[i].as_py(),
                (rows.index_time[i].as_py() or now).isoformat(),
                scores.risk[i],
                None if scores.baseline is None else scores.baseline[i],
                rows.membership.in_cohort[i].as_py(),
                json.dumps(variables[i]),
                json.dumps({group: levels[i] for group, levels in groups.items()}),
            )
            for i, key in enumerate(keys)
        ]
        with self._database:
            self._database.executemany(f"INSERT INTO predictions VALUES (?{', ?' * 10})", entries)
        return keys

    def read(self, name: str, version: int) -> pa.Table:
        """A version's predictions, oldest first. Variables and subgroups are structs."""
        query = "SELECT * FROM predictions WHERE model = ? AND version = ? ORDER BY rowid"
        cursor = self._database.execute(query, (name, version))
        entries = [
            dict(zip((c[0] for c in cursor.description), row, strict=True)) for row in cursor
        ]
        for entry in entries:
            entry |= {key: json.loads(entry[key]) for key in ("variables", "subgroups")}
        return pa.Table.from_pylist(entries)
