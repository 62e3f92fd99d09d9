"""The daily batch: everyone whose index time falls on some days, scored and logged."""

from contextlib import closing
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa

from riskops.cohort import Rows
from riskops.cohort.table import TableDefinition
from riskops.core.errors import DataError, RiskopsError
from riskops.core.settings import expand
from riskops.model.risk_model import Scores
from riskops.registry.store import Registry
from riskops.serving.keys import BATCH
from riskops.serving.log import Logged, PredictionLog
from riskops.serving.scorer import Scorer
from riskops.sources.table import Tabular

_ROWS_A_COMMIT = 2_000


@dataclass(frozen=True)
class Days:
    first: date
    last: date
    source: "Tabular | None" = None
    """In place of the source that the model was trained on."""

    def __str__(self) -> str:
        return str(self.last) if self.first == self.last else f"{self.first} to {self.last}"

    def rows(self, scorer: Scorer) -> Rows:
        """Those who became eligible on these days."""
        definition = scorer.model.definition
        if not isinstance(definition, TableDefinition):
            return definition.rows_newly_eligible(self.last, self.source, self.first)
        if not (definition.id and definition.time):
            raise RiskopsError(
                f"`--as-of` needs each row's id and time, and the spec of {scorer.version} does "
                "not name both `data.id` and `data.time`. Score a file instead."
            )
        source = expand(scorer.bundle.spec.table.table) if self.source is None else self.source
        rows = Rows.joined(self._within(piece, definition) for piece in definition.read(source))
        if len(set(_episodes(rows))) < len(rows):
            raise DataError(f"Two rows have the same `{definition.id}` and `{definition.time}`.")
        return rows

    def _within(self, rows: Rows, definition: TableDefinition) -> Rows:
        inside = rows.membership.in_cohort.fill_null(True).to_numpy(zero_copy_only=False)
        for name in (definition.id, definition.time):
            if rows.values[name].filter(inside).null_count:
                raise DataError(f"`--as-of` needs `{name}` in every row, and some have none.")
        day = rows.index_time.to_numpy(zero_copy_only=False).astype("datetime64[D]")
        first, last = np.datetime64(self.first), np.datetime64(self.last)
        return rows.take(np.flatnonzero(inside & (day >= first) & (day <= last)))


def score_days(scorer: Scorer, days: Days) -> tuple[Scores, pa.Array]:
    """The scores and their prediction ids. Only an approved version's go in the log."""
    rows = days.rows(scorer)
    if not (scorer.version.approver and len(rows)):
        return scorer.score(rows), pa.nulls(len(rows), pa.string())
    with closing(PredictionLog()) as log:
        logged = _append(log, scorer, rows, None)
        _challenge(log, scorer, days, dict(zip(_episodes(rows), logged, strict=True)))
    return scorer.score(rows), pa.array([entry.prediction_id for entry in logged])


def _append(
    log: PredictionLog, scorer: Scorer, rows: Rows, champions: list[Logged] | None
) -> list[Logged]:
    """In short commits, so that the endpoint is not kept from the log."""
    logged: list[Logged] = []
    for start in range(0, len(rows), _ROWS_A_COMMIT):
        end = min(start + _ROWS_A_COMMIT, len(rows))
        scores, callers = scorer.score(rows.take(np.arange(start, end))), [BATCH] * (end - start)
        beside = champions and champions[start:end]
        logged += log.append(scorer.version, scorer.bundle, scores, callers, beside, once=True)
    return logged


def _challenge(
    log: PredictionLog, champion: Scorer, days: Days, logged: dict[tuple[str, int], Logged]
) -> None:
    registry = Registry()
    standing = registry.standings()[champion.version.name]
    if not standing.challenger or standing.champion != champion.version:
        return
    reason = "The patient is outside its cohort."
    try:
        scorer = Scorer(standing.challenger, registry.load(standing.challenger))
        rows = days.rows(scorer)
        shared = {episode: i for i, episode in enumerate(_episodes(rows)) if episode in logged}
        rows = rows.take(np.array(list(shared.values()), dtype=np.int64))
        _append(log, scorer, rows, [logged[episode] for episode in shared])
        logged = {episode: entry for episode, entry in logged.items() if episode not in shared}
    except RiskopsError as error:
        reason = str(error)
    log.append_unscored(standing.challenger, list(logged.values()), reason, once=True)


def _episodes(rows: Rows) -> list[tuple[str, int]]:
    return list(zip(rows.id.to_pylist(), rows.index_time.view(pa.int64()).to_pylist(), strict=True))
