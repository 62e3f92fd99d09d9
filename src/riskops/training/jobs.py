"""One split's work: the unit that runs on a core or a cluster, and that a checkpoint saves."""

import time
from collections.abc import Callable

import numpy as np
from pydantic import ConfigDict

from riskops.core.frozen import Frozen
from riskops.model.cutoffs import Cutoff
from riskops.model.tuning import SearchResult
from riskops.spec import Spec
from riskops.stats.importance import agreement
from riskops.training.curves import FoldCurve, curve_points
from riskops.training.development import develop
from riskops.training.fold_trainer import Subset, TrainingData
from riskops.training.folds import FINAL, Split
from riskops.training.metrics import METRICS
from riskops.training.selection import importance

_ROWS_COMPARED = 300


class JobResult(Frozen):
    """Plain data, so that it can cross a network or wait on disk."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    search: SearchResult
    risks: dict[str, bytes]
    """Each algorithm's risks for the test rows, as doubles."""
    cutoffs: dict[str, Cutoff]
    curves: FoldCurve
    agreement: float | None
    """In the first outer fold, of the features' importance on its two sides."""
    predictor: dict[str, bytes]
    """The files of the final split's predictor."""
    times: tuple[float, float] | None = None
    """When the job started and ended, in Unix seconds."""

    def risk(self, algorithm: str | None = None) -> np.ndarray:
        return np.frombuffer(self.risks[algorithm or self.search.best.algorithm])


def run_job(
    spec: Spec, problem: TrainingData, split: Split, tick: Callable[[], None] = lambda: None
) -> JobResult:
    """The test rows' outcomes are read only to score what has already been predicted."""
    started = time.time()
    train, test = Subset.of(problem, split.train), Subset.of(problem, split.test)
    candidates = develop(spec, train, tick)
    winner, matrix, is_final = candidates[0], test.matrix, split.name == FINAL
    risks = {c.algorithm.title: c.predictor.risk(matrix) for c in candidates}
    event, score = test.outcomes.event, None
    if not is_final and 0 < event.sum() < (test.weight > 0).sum():
        metric = METRICS[spec.validation.metric]
        score = metric.kernel(event, risks[winner.algorithm.title], test.weight)
    in_order = sorted(candidates, key=lambda candidate: spec.algorithm.index(candidate.algorithm))
    trials = [trial for candidate in in_order for trial in candidate.trials]
    numbered = tuple(trial.model_copy(update={"number": i}) for i, trial in enumerate(trials))
    wants_curves, agreed = not is_final and not split.repeat, None
    if wants_curves and not split.fold:
        agreed = agreement(
            *(importance(winner.predictor, s, _ROWS_COMPARED) for s in (train, test))
        )
    return JobResult(
        search=SearchResult(
            name=split.name,
            trials=numbered,
            best=numbered[trials.index(winner.best)],
            calibration=winner.predictor.calibrators[0].method,
            held_out_score=score,
        ),
        risks={title: risk.tobytes() for title, risk in risks.items()},
        cutoffs={
            name: Cutoff.fit(rule, winner.inner_risk, train.outcomes.event, train.weight)
            for name, rule in spec.thresholds.items()
        },
        curves=curve_points(spec.validation.learning_curves, winner, train, test)
        if wants_curves
        else {},
        agreement=agreed,
        predictor=winner.predictor.files() if is_final else {},
        times=(started, time.time()),
    )
