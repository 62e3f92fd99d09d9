"""Writing to the log, reading it and pruning it."""

import json
import os
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

import orjson
import pyarrow as pa

from riskops.artifact.bundle import Bundle
from riskops.core.durations import DAY
from riskops.core.settings import Settings
from riskops.model.risk_model import Scores
from riskops.prediction_log.database import FORMAT, MIGRATIONS, LogDatabase, micros, now
from riskops.prediction_log.layout import pack, variables_of
from riskops.prediction_log.outcomes import Outcome, record
from riskops.prediction_log.reading import read_entries
from riskops.registry.client import Version

_INSERT = f"INSERT INTO predictions VALUES (NULL{', ?' * 17}, 0)"
_EARLIER = """
SELECT prediction_id, risk FROM predictions INDEXED BY by_id WHERE model = ? AND id = ?
AND version = ? AND episode = ? AND caller = ? AND champion_prediction_id IS ? AND NOT superseded
"""
_EXPIRED = "logged_at < :limit AND coalesce(index_time, 0) < :limit AND model = :model"


@dataclass(frozen=True)
class Logged:
    """One prediction's place in the log."""

    prediction_id: str
    caller: str
    episode: str
    id: str | None
    subject: str | None
    index_time: int | None


class PredictionLog:
    """Several processes may use it at once. Each call is one transaction."""

    def __init__(self, settings: Settings | None = None) -> None:
        self._settings = Settings.resolve(settings)
        self._database = LogDatabase(self._settings)
        self._described: set[Version] = set()

    def close(self) -> None:
        self._database.close()

    def append(
        self,
        version: Version,
        bundle: Bundle,
        scores: Scores,
        callers: Sequence[str],
        champions: Sequence[Logged] | None = None,
        once: bool = False,
    ) -> list[Logged]:
        """Store predictions, with a caller for each. A challenger's name the champion's.

        With `once`, an episode that this caller has had scored is not added again, unless its
        risk has changed: then the new entry supersedes the old.
        """
        rows, size, moment = scores.rows, len(scores.risk), now()
        if not size:
            return []
        variables = variables_of(bundle.model, rows)
        keys = _new_ids(size, moment)
        if champions is None:
            times = rows.index_time.view(pa.int64()).to_pylist()
            who = zip(
                keys, callers, rows.id.to_pylist(), rows.subject.to_pylist(), times, strict=True
            )
            logged = [
                Logged(key, caller, key if id_ is None else f"{id_}@{time}", id_, subject, time)
                for key, caller, id_, subject, time in who
            ]
        else:
            logged = [_beside(each, key) for each, key in zip(champions, keys, strict=True)]
        risks, inside = scores.risk.tolist(), rows.membership.in_cohort.to_pylist()
        baselines = [None] * size if scores.baseline is None else scores.baseline.tolist()
        flags = [orjson.dumps(names).decode() for names in scores.flag_names]
        results = list(zip(risks, flags, baselines, inside, strict=True))
        links = [each.prediction_id for each in champions] if champions else [None] * size
        with self._database.transaction() as database:
            new = range(size) if not once else _unlogged(database, version, logged, links, risks)
            if version not in self._described:
                _describe(database, version, bundle, variables.schema)
            if new:
                query = "INSERT INTO batches VALUES (NULL, ?, ?, ?, ?)"
                batch = database.execute(query, (size, len(new), *pack(variables))).lastrowid
                entries = (
                    (*_heading(logged[i], version, moment, links[i]), *results[i], None, batch, i)
                    for i in new
                )
                database.executemany(_INSERT, entries)
        self._described.add(version)
        return logged

    def append_unscored(
        self, version: Version, champions: Sequence[Logged], reason: str, once: bool = False
    ) -> None:
        """Record that a challenger could not score what the champion did, and why."""
        moment = now()
        rest = (None, "[]", None, None, reason, None, None)
        entries = [
            _heading(_beside(champion, key), version, moment, champion.prediction_id) + rest
            for champion, key in zip(champions, _new_ids(len(champions), moment), strict=True)
        ]
        with self._database.transaction() as database:
            for entry, champion in zip(entries, champions, strict=True):
                if not (once and _earlier(database, version, champion, champion.prediction_id)[0]):
                    database.execute(_INSERT, entry)

    def read(
        self,
        name: str,
        version: int,
        since: datetime | None = None,
        after: int = 0,
        *,
        limit: int | None = None,
        variables: bool = True,
        unscored: bool = False,
    ) -> pa.Table:
        """A version's predictions, oldest first: those logged from `since`, past cursor `after`.

        Times are UTC, and `index_time` is the time of logging where the row had none. Predictions
        with one `episode` share an outcome: `event`, `competing`, `none`, or null while unknown.
        A challenger's `champion_prediction_id` names the answer that the caller was given.
        With `variables`, there are structs `subgroups` and `variables` (the dense features) and a
        map `sparse` of the others that are not zero. `unscored` adds a challenger's failures.
        """
        start = micros(since) if since else 0
        with self._database.transaction(write=False) as database:
            return read_entries(
                database, (name, version), start, after, limit or -1, variables, unscored
            )

    def versions(self, name: str) -> list[int]:
        """The versions of a model that have ever logged a risk."""
        query = "SELECT version FROM layouts WHERE model = ? ORDER BY version"
        with self._database.transaction(write=False) as database:
            return [version for (version,) in database.execute(query, (name,))]

    def record_outcomes(self, name: str, outcomes: Sequence[Outcome], caller: str) -> list[int]:
        """Store outcomes, and give the positions of those that match no prediction."""
        with self._database.transaction() as database:
            return record(database, name, outcomes, caller)

    def check(self) -> None:
        """Raise LogError unless the log can be written."""
        with self._database.transaction() as database:
            database.execute(f"PRAGMA user_version = {FORMAT}")

    def prune(self, retention: timedelta) -> None:
        """Delete what is older than `retention`, but nothing whose outcome window is open.

        A backup that an upgrade made goes too, once all that it holds is that old.
        """
        for backup in MIGRATIONS.backups(self._settings):
            if now() / 1e6 - backup.stat().st_mtime > retention.total_seconds():
                backup.unlink(missing_ok=True)
        query = "SELECT model, max(window_days) FROM layouts GROUP BY model"
        with self._database.transaction(write=False) as database:
            windows = database.execute(query).fetchall()
        for model, days in windows:
            limit = now() - max(retention, days * DAY) // timedelta(microseconds=1)
            while self._prune_some({"model": model, "limit": limit}):
                pass

    def _prune_some(self, which: dict[str, Any]) -> bool:
        """In short transactions, so that predictions are not kept waiting."""
        with self._database.transaction(write=False) as database:
            query = (
                f"SELECT cursor, batch, episode, id FROM predictions WHERE {_EXPIRED} LIMIT 5000"
            )
            expired = database.execute(query, which).fetchall()
        with self._database.transaction() as database:
            database.executemany(
                "DELETE FROM predictions WHERE cursor = ?", [each[:1] for each in expired]
            )
            database.executemany(
                "UPDATE batches SET kept = kept - 1 WHERE batch = ?", [e[1:2] for e in expired]
            )
            database.executemany(
                "DELETE FROM batches WHERE batch = ? AND kept <= 0", {e[1:2] for e in expired}
            )
            database.executemany(
                "DELETE FROM outcomes WHERE model = ?1 AND episode = ?2 AND NOT EXISTS "
                "(SELECT 1 FROM predictions WHERE model = ?1 AND id = ?3 AND episode = ?2)",
                {(which["model"], *each[2:]) for each in expired},
            )
        return bool(expired)


def _new_ids(count: int, moment: int) -> list[str]:
    """Led by the time, so that they go in at the end of their index."""
    noise = os.urandom(9 * count).hex()
    return [f"{moment:014x}{noise[i : i + 18]}" for i in range(0, len(noise), 18)]


def _beside(champion: Logged, key: str) -> Logged:
    return replace(champion, prediction_id=key)


def _heading(entry: Logged, version: Version, moment: int, link: str | None) -> tuple[Any, ...]:
    whose = (entry.episode, entry.id, entry.subject, entry.index_time)
    return (entry.prediction_id, version.name, version.number, moment, entry.caller, link, *whose)


def _describe(
    database: sqlite3.Connection, version: Version, bundle: Bundle, schema: pa.Schema
) -> None:
    groups = [group.name for group in bundle.model.plan.subgroups]
    layout = (schema.serialize(), json.dumps(groups), json.dumps(bundle.model.encoding.sparse))
    database.execute(
        "INSERT OR IGNORE INTO layouts VALUES (?, ?, ?, ?, ?, ?)",
        (version.name, version.number, bundle.spec.outcome.window / DAY, *layout),
    )


def _earlier(
    database: sqlite3.Connection, version: Version, entry: Logged, link: str | None
) -> tuple[str | None, float | None]:
    which = (version.name, entry.id, version.number, entry.episode, entry.caller, link)
    return database.execute(_EARLIER, which).fetchone() or (None, None)


def _unlogged(
    database: sqlite3.Connection,
    version: Version,
    logged: list[Logged],
    links: Sequence[str | None],
    risks: list[float],
) -> list[int]:
    """The positions that are new. The others take the ids that they already have."""
    new = []
    for i, entry in enumerate(logged):
        key, risk = _earlier(database, version, entry, links[i])
        if key and risk is not None and abs(risk - risks[i]) < 1e-12:
            logged[i] = _beside(entry, key)
            continue
        new.append(i)
        if key:
            database.execute(
                "UPDATE predictions SET superseded = 1 WHERE model = ?1 AND id = ?2 "
                "AND ?3 IN (prediction_id, champion_prediction_id)",
                (version.name, entry.id, key),
            )
    return new
