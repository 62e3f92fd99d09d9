"""Model selection on one set of training rows: algorithm, hyperparameters and calibration."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from riskops.core.arrays import Bools, Floats
from riskops.model.calibration import Calibrator
from riskops.model.predictor import Predictor
from riskops.model.tuning import Trial
from riskops.spec import Spec
from riskops.spec.algorithm import Algorithm
from riskops.training.feature_selection import select_features
from riskops.training.fold_trainer import FoldTrainer, Subset
from riskops.training.folds import stratified_folds
from riskops.training.metrics import METRICS
from riskops.training.search import tune


@dataclass(frozen=True)
class Candidate:
    """One algorithm's best trial, refitted to all the training rows."""

    algorithm: Algorithm
    trials: list[Trial]
    best: Trial
    rounds: int | None
    selected: Bools | None
    predictor: Predictor
    inner_risk: Floats
    """Calibrated risks for the training rows, each from an inner model that did not see it."""


def select_model(spec: Spec, subset: Subset, on_trial: Callable[[], None]) -> list[Candidate]:
    """A candidate for each algorithm, the best in the inner folds first."""
    validation, data, metric = spec.validation, subset.data, METRICS[spec.validation.metric]
    fold = stratified_folds(
        data.patients[subset.rows], subset.outcomes.event, validation.inner, validation.seed
    )
    inner = []
    for k in range(validation.inner):
        train = Subset.of(data, subset.rows[fold != k])
        inner.append(
            (
                train.downsample_negatives(),
                subset[fold == k].downsample_negatives(),
                select_features(train),
            )
        )
    selected = select_features(subset)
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
            on_trial,
        )
        risk = np.empty(len(fold))
        for k, predictor in enumerate(tuned.predictors):
            risk[fold == k] = predictor.risk(data.matrix[subset.rows[fold == k]])
        calibrator = Calibrator.fit(method, risk, subset.outcomes.event, subset.weight)
        rounds = _rounds_for_all_rows(tuned.predictors, len(inner[0][0].rows) / len(fold))
        predictor = FoldTrainer(algorithm, subset, None, selected).fit(tuned.best.settings, rounds)
        candidates.append(
            Candidate(
                algorithm=algorithm,
                trials=tuned.trials,
                best=tuned.best,
                rounds=rounds,
                selected=selected,
                predictor=predictor.calibrated(calibrator),
                inner_risk=calibrator(risk),
            )
        )
    return sorted(candidates, key=lambda candidate: metric.sign * (candidate.best.score or 0))


def _rounds_for_all_rows(inner: list[Predictor], share: float) -> int | None:
    """The inner models' mean rounds, scaled up because they saw only `share` of the rows."""
    rounds = [predictor.fitted.rounds for predictor in inner if predictor.fitted.rounds]
    return round(float(np.mean(rounds)) * min(share**-0.3, 1.5)) if rounds else None
