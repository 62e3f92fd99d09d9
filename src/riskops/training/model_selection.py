"""Model selection on one set of training rows: algorithm, hyperparameters and calibration."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from riskops.core.arrays import Bools, Floats, Ints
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

_MAX_PLACES = 10_000


@dataclass(frozen=True)
class Candidate:
    """One algorithm's best trial, refitted to all the training rows."""

    algorithm: Algorithm
    trials: list[Trial]
    best: Trial
    rounds: int | None
    selected: Bools | None
    predictor: Predictor
    inner: list[tuple[Predictor, Bools, Floats]]
    """Each inner model, with the training rows that it did not see and its risks for them."""

    def unseen_risks(self, subset: Subset) -> Floats:
        """The risks that the refit would give its training rows, had it not seen them.

        The refit may spread its risks more widely than the inner models, and any model spreads its
        own rows' more widely than others'. So each inner held-out risk is placed among that
        model's risks for its own rows, and takes the refit's risk at the same place among its own.
        """
        order = np.random.default_rng(subset.data.seed).permutation(len(subset.rows))

        def fitted(predictor: Predictor, rows: Ints) -> Floats:
            return np.sort(predictor.risk(subset.data.matrix[subset.rows[rows[:_MAX_PLACES]]]))

        place = np.empty(len(order))
        for predictor, unseen, risk in self.inner:
            own = fitted(predictor, order[~unseen[order]])
            ends = np.searchsorted(own, risk, "left") + np.searchsorted(own, risk, "right")
            place[unseen] = ends / (2 * len(own))
        refit = fitted(self.predictor, order)
        return refit[np.minimum(place * len(refit), len(refit) - 1).astype(np.int64)]


def select_model(spec: Spec, subset: Subset, on_trial: Callable[[], None]) -> list[Candidate]:
    """A candidate for each algorithm, the best in the inner folds first."""
    validation, data, metric = spec.validation, subset.data, METRICS[spec.validation.metric]
    fold = stratified_folds(
        data.patients[subset.rows], subset.outcomes.event, validation.inner, validation.seed
    )
    inner = []
    for k in range(validation.inner):
        train = subset.part(fold != k)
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
        calibrator = Calibrator.fit(method, risk, subset.label, subset.weight)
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
                inner=[(p, fold == k, risk[fold == k]) for k, p in enumerate(tuned.predictors)],
            )
        )
    return sorted(candidates, key=lambda candidate: metric.sign * (candidate.best.score or 0))


def _rounds_for_all_rows(inner: list[Predictor], share: float) -> int | None:
    """The inner models' mean rounds, scaled up because they saw only `share` of the rows."""
    rounds = [predictor.fitted.rounds for predictor in inner if predictor.fitted.rounds]
    return round(float(np.mean(rounds)) * min(share**-0.3, 1.5)) if rounds else None
