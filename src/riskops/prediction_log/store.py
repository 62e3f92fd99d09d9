"""Writing to the log, and reading it."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

import orjson
import pyarrow as pa

from riskops.artifact.bundle import Bundle
from riskops.core.clock import now_micros, to_micros
from riskops.core.durations import DAY
from riskops.core.settings import Settings
from riskops.model.risk_model import Scores
from riskops.prediction_log.changes import LogChanges
from riskops.prediction_log.database import Transaction, open_database
from riskops.prediction_log.layout import pack, variables_of
from riskops.prediction_log.outcomes import Outcome, record
from riskops.prediction_log.pruning import prune_log
from riskops.prediction_log.reading import SELECT_ENTRIES, entries_table
from riskops.prediction_log.schema import IS_VOID, LOG_SCHEMA
from riskops.prediction_log.voids import Void, add_void, list_voids
from riskops.registry.client import Version

_INSERT = f"""
INSERT INTO predictions (prediction_id, model, version, logged_at, caller, champion_prediction_id,
    episode, id, subject, index_time, risk, flags, baseline, in_cohort, not_scorable, batch,
    position) VALUES (?{", ?" * 16})
"""
_INSERT_BATCH = """
INSERT INTO batches (rows, kept, size, variables) VALUES (?, ?, ?, ?) RETURNING batch
"""
_EARLIER = f"""
SELECT prediction_id, risk FROM predictions p WHERE model = ? AND id = ? AND version = ?
AND episode = ? AND caller = ? AND coalesce(champion_prediction_id, '') = ? AND superseded = 0
AND NOT {IS_VOID}
"""
_READ = f"""{SELECT_ENTRIES}
WHERE cursor > ? AND cursor <= ? AND model || '' = ? AND version = ? AND logged_at >= ?
    AND superseded = 0 AND (? = 1 OR not_scorable IS NULL)
ORDER BY cursor LIMIT ?
"""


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
        self._database = open_database(LOG_SCHEMA, self._settings)
        self.changes = LogChanges(self._database)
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
        rows, size, moment = scores.rows, len(scores.risk), now_micros()
        if not size:
            return []
        variables = variables_of(bundle.model, scores)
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
        with self._database.transaction(alone=once) as database:
            new = range(size) if not once else _unlogged(database, version, logged, links, risks)
            if version not in self._described:
                _describe(database, version, bundle, variables.schema)
            if new:
                packed = (size, len(new), *pack(variables))
                ((batch,),) = database.execute(_INSERT_BATCH, packed).fetchall()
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
        moment = now_micros()
        rest = (None, "[]", None, None, reason, None, None)
        entries = [
            _heading(_beside(champion, key), version, moment, champion.prediction_id) + rest
            for champion, key in zip(champions, _new_ids(len(champions), moment), strict=True)
        ]
        with self._database.transaction(alone=once) as database:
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

        `index_time` is the time of logging, in UTC, where the row had none. Predictions with one
        `episode` share an outcome: `event`, `competing`, `none`, or null while unknown. `judged`
        marks the one of them that the monitor uses, and `voided` those that it leaves out.
        A challenger's `champion_prediction_id` names the answer that the caller was given.
        With `variables`, there are structs `subgroups` and `variables` (the dense features) and a
        map `sparse` of the others that are not zero. `unscored` adds a challenger's failures.
        """
        last = self._database.last_settled("predictions", "cursor")
        which = (after, last, name, version, to_micros(since) if since else 0, unscored)
        with self._database.transaction(write=False) as database:
            entries = database.execute(_READ, (*which, limit or last)).fetchall()
            return entries_table(database, (name, version), entries, variables)

    def versions(self, name: str) -> list[int]:
        """The versions of a model that have ever logged a risk."""
        query = "SELECT version FROM layouts WHERE model = ? ORDER BY version"
        with self._database.transaction(write=False) as database:
            return [version for (version,) in database.execute(query, (name,))]

    def record_outcomes(
        self, name: str, outcomes: Sequence[Outcome], caller: str, time_zone: str | None = None
    ) -> list[int]:
        """Store outcomes, and give the positions of those that wait for their prediction.

        `time_zone` is the model's. By default it is that of the last version to log a risk.
        """
        with self._database.transaction() as database:
            return record(database, name, outcomes, caller, time_zone)

    def void(self, name: str, first: datetime, last: datetime, reason: str, user: str) -> Void:
        """Take what was logged from `first` to `last` out of the monitor's figures."""
        with self._database.transaction(alone=True) as database:
            return add_void(database, name, (to_micros(first), to_micros(last)), reason, user)

    def voids(self, name: str) -> list[Void]:
        with self._database.transaction(write=False) as database:
            return list_voids(database, name)

    def check(self) -> None:
        """Raise LogError unless the log can be written."""
        self._database.check()

    def checkpoint(self) -> None:
        """Do housekeeping that would otherwise fall to a writer."""
        self._database.checkpoint()

    def prune(self, retention: timedelta) -> None:
        """Delete what is older than `retention`, but nothing whose outcome window is open."""
        prune_log(self._database, retention, self._settings)


def _new_ids(count: int, moment: int) -> list[str]:
    """Led by the time, so that they go in at the end of their index."""
    noise = os.urandom(9 * count).hex()
    return [f"{moment:014x}{noise[i : i + 18]}" for i in range(0, len(noise), 18)]


def _beside(champion: Logged, key: str) -> Logged:
    return replace(champion, prediction_id=key)


def _heading(entry: Logged, version: Version, moment: int, link: str | None) -> tuple[Any, ...]:
    whose = (entry.episode, entry.id, entry.subject, entry.index_time)
    return (entry.prediction_id, version.name, version.number, moment, entry.caller, link, *whose)


def _describe(database: Transaction, version: Version, bundle: Bundle, schema: pa.Schema) -> None:
    groups = [group.name for group in bundle.model.plan.subgroups]
    sparse, days = json.dumps(bundle.model.encoding.sparse), bundle.spec.outcome.window / DAY
    layout = (schema.serialize().to_pybytes(), json.dumps(groups), sparse)
    database.execute(
        "INSERT INTO layouts VALUES (?, ?, ?, ?, ?, ?, ?) "
        "ON CONFLICT (model, version) DO UPDATE SET time_zone = excluded.time_zone",
        (version.name, version.number, days, *layout, bundle.model.plan.time_zone),
    )


def _earlier(
    database: Transaction, version: Version, entry: Logged, link: str | None
) -> tuple[str | None, float | None]:
    which = (version.name, entry.id, version.number, entry.episode, entry.caller, link or "")
    return database.execute(_EARLIER, which).fetchone() or (None, None)


def _unlogged(
    database: Transaction,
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
                "UPDATE predictions SET superseded = 1 WHERE model = ? AND id = ? "
                "AND ? IN (prediction_id, champion_prediction_id)",
                (version.name, entry.id, key),
            )
    return new
