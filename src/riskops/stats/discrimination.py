"""Discrimination: AUROC and average precision."""

import numpy as np

from riskops.core.arrays import Bools, Floats, Ints
from riskops.stats.estimate import Linearised


def ranks(score: Floats) -> Ints:
    """0 for the lowest score, 1 for the next, and so on."""
    return np.unique(score, return_inverse=True)[1]


def auroc(event: Bools | Floats, score: Floats, weight: Floats) -> Linearised:
    """The area under the ROC curve. Ties count a half; the variance is DeLong's.

    Hanley and McNeil, Radiology 1982;143:29; DeLong et al., Biometrics 1988;44:837. With censoring
    weights it is the time-dependent AUC of Blanche et al., Stat Med 2013;32:5381.
    """
    return ranked_auroc(event, ranks(score), weight)


def ranked_auroc(event: Bools | Floats, rank: Ints, weight: Floats) -> Linearised:
    """A row may count in part as a case, and for the rest as a non-case."""
    sides = weight * event, weight * (1 - event)
    cases, others = (np.bincount(rank, side) for side in sides)
    if min(cases.sum(), others.sum()) <= 0:
        return Linearised.undefined(len(event))
    event_placement = (np.cumsum(others) - others / 2) / others.sum()
    non_event_placement = 1 - (np.cumsum(cases) - cases / 2) / cases.sum()
    area, influence = float(cases @ event_placement / cases.sum()), np.zeros(len(event))
    for side, placement in zip(sides, (event_placement, non_event_placement), strict=True):
        rows = int(np.count_nonzero(side))
        influence += (
            side * (placement[rank] - area) / (side.sum() * np.sqrt(max(rows - 1, 1) / rows))
        )
    return Linearised(area, influence)


def average_precision(event: Bools | Floats, rank: Ints, weight: Floats) -> Linearised:
    """Precision averaged over the cases. Tied rows enter together, and nothing is interpolated.

    Manning et al., Introduction to Information Retrieval, 2008, section 8.4.
    """
    cases, rows = np.bincount(rank, weight * event), np.bincount(rank, weight)
    if not cases.any():
        return Linearised.undefined(len(event))
    flagged = np.maximum(np.cumsum(rows[::-1])[::-1], 1e-300)
    precision = np.cumsum(cases[::-1])[::-1] / flagged
    value = float(cases @ precision / cases.sum())
    gain, loss = np.cumsum(cases / flagged), np.cumsum(cases * precision / flagged)
    change = event * (precision - value + gain)[rank] - loss[rank]
    return Linearised(value, weight * change / cases.sum())
