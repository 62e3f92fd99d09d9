"""How well scores rank cases above non-cases."""

import numpy as np

from riskops.core.arrays import Bools, Floats
from riskops.stats.estimate import Linearised


def auroc(event: Bools, score: Floats, weight: Floats) -> Linearised:
    """The area under the ROC curve. Ties count a half; the variance is DeLong's."""
    _, rank = np.unique(score, return_inverse=True)
    cases, others = (np.bincount(rank, weight * side) for side in (event, ~event))
    outranked = (np.cumsum(others) - others / 2) / others.sum()
    outranking = 1 - (np.cumsum(cases) - cases / 2) / cases.sum()
    area = float(cases @ outranked / cases.sum())
    placement = np.where(event, outranked[rank], outranking[rank])
    size = np.where(event, cases.sum(), others.sum())
    return Linearised(area, weight * (placement - area) / np.sqrt(size * (size - 1)))
