"""Comparing the importance of features on two sets of rows."""

import numpy as np

from riskops.core.arrays import Floats

_TOP = 25


def top_indices(importance: Floats) -> list[int]:
    """The features that matter most, in order."""
    return [i for i in np.argsort(-importance, kind="stable")[:_TOP].tolist() if importance[i] > 0]


def agreement(seen: Floats, unseen: Floats) -> float | None:
    """Whether the features that lead on training rows keep their order on other rows."""
    top = top_indices(seen)
    return rank_correlation(seen[top], unseen[top]) if len(top) > 2 else None


def rank_correlation(a: Floats, b: Floats) -> float:
    """Spearman's (Am J Psychol 1904;15:72); 0 where either side is constant.

    Importing SciPy's takes half a second.
    """
    if not len(a) or not np.ptp(a) or not np.ptp(b):
        return 0.0
    mid_ranks = [
        np.searchsorted(np.sort(x), x) + np.searchsorted(np.sort(x), x, "right") for x in (a, b)
    ]
    return float(np.asarray(np.corrcoef(mid_ranks))[0, 1])
