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
from riskops.training.feature_selection import importance
from riskops.training.fold_trainer import Subset, TrainingData
from riskops.training.folds import Split
from riskops.training.learning_curves import FoldCurve, curve_points
from riskops.training.metrics import METRICS
from riskops.training.model_selection import Candidate, select_model

_ROWS_COMPARED = 300
_COMMON_ROWS = 1000


class JobResult(Frozen):
    """Plain data, so that it can cross a network or wait on disk."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    search: SearchResult
    risks: dict[str, bytes]
    """Each algorithm's risks for the test rows, as doubles."""
    common: dict[str, bytes]
    """The same for some rows that every outer fold scores, to show how their models differ."""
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


def _cutoffs(spec: Spec, candidate: Candidate, train: Subset) -> dict[str, Cutoff]:
    rules = spec.thresholds
    is_learned = any(not (rule.risk or rule.below) for rule in rules.values())
    risk = candidate.unseen_risks(train) if is_learned else np.empty(0)
    return {name: Cutoff.fit(rule, risk, train.label, train.weight) for name, rule in rules.items()}


def run_job(
    spec: Spec, data: TrainingData, split: Split, on_trial: Callable[[], None] = lambda: None
) -> JobResult:
    """The test rows' outcomes are read only to score what has already been predicted."""
    started = time.time()
    train, test = Subset.of(data, split.train), Subset.of(data, split.test)
    candidates = select_model(spec, train, on_trial)
    best_candidate, matrix, is_final = candidates[0], test.matrix, split.is_final
    risks = {c.algorithm.title: c.predictor.risk(matrix) for c in candidates}
    event, score = test.outcomes.event, None
    if not is_final and 0 < event.sum() < (test.weight > 0).sum():
        metric = METRICS[spec.validation.metric]
        score = metric.compute(test.label, risks[best_candidate.algorithm.title], test.weight)
    in_order = sorted(candidates, key=lambda candidate: spec.algorithm.index(candidate.algorithm))
    trials = [trial for candidate in in_order for trial in candidate.trials]
    numbered = tuple(trial.model_copy(update={"number": i}) for i, trial in enumerate(trials))
    wants_curves, importance_agreement = not is_final and not split.repeat, None
    if wants_curves and not split.fold:
        importance_agreement = agreement(
            *(importance(best_candidate.predictor, s, _ROWS_COMPARED) for s in (train, test))
        )
    common = data.matrix[np.random.default_rng(0).permutation(len(data.matrix))[:_COMMON_ROWS]]
    return JobResult(
        search=SearchResult(
            name=split.name,
            trials=numbered,
            best=numbered[trials.index(best_candidate.best)],
            calibration=best_candidate.predictor.calibrators[0].method,
            held_out_score=score,
        ),
        risks={title: risk.tobytes() for title, risk in risks.items()},
        cutoffs=_cutoffs(spec, best_candidate, train),
        common={}
        if is_final
        else {c.algorithm.title: c.predictor.risk(common).tobytes() for c in candidates},
        curves=curve_points(spec.validation.learning_curves, best_candidate, train, test)
        if wants_curves
        else {},
        agreement=importance_agreement,
        predictor=best_candidate.predictor.files() if is_final else {},
        times=(started, time.time()),
    )
