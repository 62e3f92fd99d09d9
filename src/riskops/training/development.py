"""All that is learned from one set of training rows: algorithm, settings and calibration."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from riskops.core.arrays import Bools, Floats
from riskops.model.calibration import Calibrator
from riskops.model.predictor import Predictor
from riskops.spec import Spec
from riskops.spec.algorithm import Algorithm
from riskops.training.folds import stratified_folds
from riskops.training.metrics import METRICS
from riskops.training.problem import Bench, Part
from riskops.training.results import Trial
from riskops.training.search import tune
from riskops.training.selection import select_features


@dataclass(frozen=True)
class Candidate:
    """One algorithm's best trial, refitted to all the training rows."""

    algorithm: Algorithm
    trials: list[Trial]
    best: Trial
    rounds: int | None
    chosen: Bools | None
    predictor: Predictor
    inner_risk: Floats
    """Calibrated risks for the training rows, each from an inner model that did not see it."""


def develop(spec: Spec, part: Part, tick: Callable[[], None]) -> list[Candidate]:
    """A candidate for each algorithm, the best in the inner folds first."""
    plan, problem, metric = spec.validation, part.problem, METRICS[spec.validation.metric]
    fold = stratified_folds(problem.patients[part.rows], part.outcomes.event, plan.inner, plan.seed)
    inner = []
    for k in range(plan.inner):
        train = Part.of(problem, part.rows[fold != k])
        inner.append((train.thinned(), part[fold == k].thinned(), select_features(train)))
    chosen = select_features(part)
    method = spec.calibration
    if method == "auto" and spec.preprocessing.class_weight != "none":
        method = "logistic"
    candidates = []
    for algorithm in spec.algorithm:
        tuned = tune(
            algorithm, [Bench(algorithm, *sides) for sides in inner], metric, plan.trials, tick
        )
        risk = np.empty(len(fold))
        for k, predictor in enumerate(tuned.predictors):
            risk[fold == k] = predictor.risk(problem.matrix[part.rows[fold == k]])
        calibrator = Calibrator.fit(method, risk, part.outcomes.event, part.weight)
        rounds = _rounds_for_all_rows(tuned.predictors, len(inner[0][0].rows) / len(fold))
        predictor = Bench(algorithm, part, None, chosen).fit(tuned.best.settings, rounds)
        candidates.append(
            Candidate(
                algorithm=algorithm,
                trials=tuned.trials,
                best=tuned.best,
                rounds=rounds,
                chosen=chosen,
                predictor=predictor.calibrated(calibrator),
                inner_risk=calibrator(risk),
            )
        )
    return sorted(candidates, key=lambda candidate: metric.sign * (candidate.best.score or 0))


def _rounds_for_all_rows(inner: list[Predictor], share: float) -> int | None:
    """More rows bear more rounds than the inner models, which saw `share` of them, stopped at."""
    rounds = [predictor.fitted.rounds for predictor in inner if predictor.fitted.rounds]
    return round(float(np.mean(rounds)) * min(share**-0.3, 1.5)) if rounds else None
