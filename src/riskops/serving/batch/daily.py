"""The daily batch: everyone whose index time falls on some days, scored and logged."""

from contextlib import closing
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa

from riskops.cohort import Rows
from riskops.core.errors import RiskopsError
from riskops.core.settings import Settings
from riskops.model.risk_model import Scores
from riskops.prediction_log import Logged, PredictionLog
from riskops.registry.client import Registry
from riskops.serving.keys import BATCH
from riskops.serving.scorer import Scorer
from riskops.sources.tables.raw import Tabular

_ROWS_PER_COMMIT = 2_000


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
        return scorer.builder.rows_on(self.first, self.last, self.source)


def score_days(scorer: Scorer, days: Days, settings: Settings) -> tuple[Scores, pa.Array]:
    """The scores and their prediction ids. Only an approved version's go in the log."""
    rows = days.rows(scorer)
    if not (scorer.version.approver and len(rows)):
        return scorer.score(rows), pa.nulls(len(rows), pa.string())
    with closing(PredictionLog(settings)) as log:
        logged = _append(log, scorer, rows, None)
        _score_challenger(
            log, scorer, days, dict(zip(_episodes(rows), logged, strict=True)), settings
        )
    return scorer.score(rows), pa.array([entry.prediction_id for entry in logged])


def _append(
    log: PredictionLog, scorer: Scorer, rows: Rows, champions: list[Logged] | None
) -> list[Logged]:
    """In short commits, so that the endpoint is not kept from the log."""
    logged: list[Logged] = []
    for start in range(0, len(rows), _ROWS_PER_COMMIT):
        end = min(start + _ROWS_PER_COMMIT, len(rows))
        scores, callers = scorer.score(rows.take(np.arange(start, end))), [BATCH] * (end - start)
        beside = champions and champions[start:end]
        logged += log.append(scorer.version, scorer.bundle, scores, callers, beside, once=True)
    return logged


def _score_challenger(
    log: PredictionLog,
    champion: Scorer,
    days: Days,
    logged: dict[tuple[str, int], Logged],
    settings: Settings,
) -> None:
    registry = Registry(settings)
    standing = registry.standings()[champion.version.name]
    if not standing.challenger or standing.champion != champion.version:
        return
    reason = "The patient is outside its cohort."
    try:
        scorer = Scorer(standing.challenger, registry.load(standing.challenger), settings)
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
