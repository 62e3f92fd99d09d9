"""The largest gap in a statistic between any two of several groups."""

from collections.abc import Callable

import numpy as np

from riskops.stats.estimate import Estimate, simultaneous_z


def largest_gap(metrics: list[Estimate], is_ratio: bool = False) -> Estimate | None:
    """The highest less the lowest, or the highest over the lowest.

    The interval follows from simultaneous ones for every pair, so it allows for the number of
    groups and for the choice of the extremes. A pair's limits join the two groups' own, as in
    Newcombe, Stat Med 1998;17:873.
    """
    if len(metrics) < 2:
        return None
    table = np.array([[m.lower, m.estimate, m.upper] for m in metrics], dtype=float).T
    lower, value, upper = np.log(table) if is_ratio else table
    back: Callable[[float], float] = np.exp if is_ratio else float
    stretch = simultaneous_z(len(value) * (len(value) - 1) // 2) / simultaneous_z(1)
    pairs = ~np.eye(len(value), dtype=bool)
    gap = np.subtract.outer(value, value)
    down = stretch * np.hypot.outer(value - lower, upper - value)
    return Estimate(
        estimate=back(gap.max()),
        lower=back(max((gap - down)[pairs].max(), 0)),
        upper=back((gap + down.T)[pairs].max()),
    )
