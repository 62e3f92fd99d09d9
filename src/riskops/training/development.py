"""All that is learned from one set of training rows: algorithm, settings and calibration."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from riskops.core.arrays import Bools, Floats
from riskops.model.calibration import Calibrator
from riskops.model.predictor import Predictor
from riskops.model.tuning import Trial
from riskops.spec import Spec
from riskops.spec.algorithm import Algorithm
from riskops.training.fold_trainer import FoldTrainer, Subset
from riskops.training.folds import stratified_folds
from riskops.training.metrics import METRICS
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


def develop(spec: Spec, part: Subset, tick: Callable[[], None]) -> list[Candidate]:
    """A candidate for each algorithm, the best in the inner folds first."""
    validation, problem, metric = spec.validation, part.problem, METRICS[spec.validation.metric]
    fold = stratified_folds(
        problem.patients[part.rows], part.outcomes.event, validation.inner, validation.seed
    )
    inner = []
    for k in range(validation.inner):
        train = Subset.of(problem, part.rows[fold != k])
        inner.append(
            (
                train.downsample_negatives(),
                part[fold == k].downsample_negatives(),
                select_features(train),
            )
        )
    chosen = select_features(part)
    method = spec.calibration
    if method == "auto" and spec.preprocessing.class_weight != "none":
        method = "logistic"
    candidates = []
    for algorithm in spec.algorithm:
        tuned = tune(
            algorithm,
            [FoldTrainer(algorithm, *sides) for sides in inner],
            metric,
            validation.trials,
            tick,
        )
        risk = np.empty(len(fold))
        for k, predictor in enumerate(tuned.predictors):
            risk[fold == k] = predictor.risk(problem.matrix[part.rows[fold == k]])
        calibrator = Calibrator.fit(method, risk, part.outcomes.event, part.weight)
        rounds = _rounds_for_all_rows(tuned.predictors, len(inner[0][0].rows) / len(fold))
        predictor = FoldTrainer(algorithm, part, None, chosen).fit(tuned.best.settings, rounds)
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
