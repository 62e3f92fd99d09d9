"""Learning curves: the chosen hyperparameters, refitted to fewer patients or fewer variables."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from riskops.core.errors import DataError
from riskops.model.tuning import CurvePoint
from riskops.spec.validation import LearningCurves
from riskops.training.feature_selection import importance, select_features
from riskops.training.fold_trainer import FoldTrainer, Subset
from riskops.training.metrics import METRICS
from riskops.training.model_selection import Candidate

FoldCurve = dict[str, CurvePoint]
"""One fold's points, by a key that is the same in every fold."""


def curve_points(
    curves: LearningCurves, best_candidate: Candidate, train: Subset, test: Subset
) -> FoldCurve:
    points: FoldCurve = {}
    if not 0 < test.outcomes.event.sum() < (test.weight > 0).sum():
        return points
    for key, axis, size, trainer in _trainers(curves, best_candidate, train):
        risk = trainer.fit(best_candidate.best.settings, best_candidate.rounds).risk(test.matrix)
        metrics = {
            name: METRICS[name].compute(test.label, risk, test.weight)
            for name in ("auroc", "log_loss")
        }
        points[key] = CurvePoint.model_validate({"axis": axis, "size": size, **metrics})
    return points


def _trainers(
    curves: LearningCurves, best_candidate: Candidate, train: Subset
) -> Iterator[tuple[str, str, int, FoldTrainer]]:
    data, algorithm = train.data, best_candidate.algorithm
    distinct, patient = np.unique(data.patients[train.rows], return_inverse=True)
    position = np.random.default_rng(data.seed).permutation(len(distinct))[patient]
    for share in sorted({*curves.patients, 1.0}) if curves.patients else ():
        size = round(share * len(distinct))
        subset = Subset.of(data, train.rows[position < size])
        if not 0 < subset.outcomes.event.sum() < (subset.weight > 0).sum():
            raise DataError(f"A share of {share:g} leaves too few events for a learning curve.")
        yield (
            f"patients {share}",
            "patients",
            size,
            FoldTrainer(algorithm, subset, None, select_features(subset)),
        )
    if curves.variables:
        rank = np.argsort(np.argsort(-importance(best_candidate.predictor, train), kind="stable"))
        for size in sorted({min(size, len(rank)) for size in curves.variables}):
            yield (
                f"variables {size}",
                "variables",
                size,
                FoldTrainer(algorithm, train, None, rank < size),
            )


def average_curves(folds: Sequence[FoldCurve]) -> tuple[CurvePoint, ...]:
    entries = sorted((entry for points in folds for entry in points.items()), key=lambda e: e[0])
    averaged = []
    for _, group in groupby(entries, key=lambda entry: entry[0]):
        points = [point for _, point in group]
        size, auroc, loss = np.mean([(p.size, p.auroc, p.log_loss) for p in points], axis=0)
        averaged.append(
            CurvePoint(axis=points[0].axis, size=round(size), auroc=auroc, log_loss=loss)
        )
    return tuple(sorted(averaged, key=lambda point: (point.axis, point.size)))
