"""Learning curves: the chosen settings, refitted to fewer patients or fewer variables."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from riskops.core.errors import DataError
from riskops.model.tuning import CurvePoint
from riskops.spec.validation import LearningCurves
from riskops.training.development import Candidate
from riskops.training.fold_trainer import FoldTrainer, Subset
from riskops.training.metrics import METRICS
from riskops.training.selection import importance, select_features

FoldCurve = dict[str, CurvePoint]
"""One fold's points, by a key that is the same in every fold."""


def curve_points(
    wanted: LearningCurves, winner: Candidate, train: Subset, test: Subset
) -> FoldCurve:
    points: FoldCurve = {}
    if not 0 < test.outcomes.event.sum() < (test.weight > 0).sum():
        return points
    for key, axis, size, trainer in _trainers(wanted, winner, train):
        risk = trainer.fit(winner.best.settings, winner.rounds).risk(test.matrix)
        figures = {
            name: METRICS[name].kernel(test.outcomes.event, risk, test.weight)
            for name in ("auroc", "log_loss")
        }
        points[key] = CurvePoint.model_validate({"axis": axis, "size": size, **figures})
    return points


def _trainers(
    wanted: LearningCurves, winner: Candidate, train: Subset
) -> Iterator[tuple[str, str, int, FoldTrainer]]:
    problem, algorithm = train.problem, winner.algorithm
    distinct, patient = np.unique(problem.patients[train.rows], return_inverse=True)
    place = np.random.default_rng(problem.seed).permutation(len(distinct))[patient]
    for share in sorted({*wanted.patients, 1.0}) if wanted.patients else ():
        size = round(share * len(distinct))
        part = Subset.of(problem, train.rows[place < size])
        if not 0 < part.outcomes.event.sum() < (part.weight > 0).sum():
            raise DataError(f"A share of {share:g} leaves too few events for a learning curve.")
        yield (
            f"patients {share}",
            "patients",
            size,
            FoldTrainer(algorithm, part, None, select_features(part)),
        )
    if wanted.variables:
        rank = np.argsort(np.argsort(-importance(winner.predictor, train), kind="stable"))
        for size in sorted({min(size, len(rank)) for size in wanted.variables}):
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
