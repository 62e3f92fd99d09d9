"""Riley's minimum sample size for developing a model (Stat Med 2019;38:1276; BMJ 2020;368:m441)."""

import math

from riskops.core.frozen import Frozen

_SHRINKAGE = 0.9
_OPTIMISM = 0.05
_MARGIN = 0.05
_ASSUMED_SHARE_OF_MAXIMUM = 0.15


class SampleSize(Frozen):
    parameters: int
    r2_cox_snell: float
    for_shrinkage: int
    for_optimism: int
    for_overall_risk: int
    needed: int


def minimum_sample_size(
    parameters: int, event_share: float, timed: bool, r2_cox_snell: float | None = None
) -> SampleSize:
    """Without an R², takes 15% of the largest possible, as Riley advises."""
    f = event_share
    null = f * math.log(f) + (-f if timed else (1 - f) * math.log1p(-f))
    largest = -math.expm1(2 * null)
    r2 = r2_cox_snell or _ASSUMED_SHARE_OF_MAXIMUM * largest

    def size(shrinkage: float) -> int:
        return math.ceil(parameters / ((shrinkage - 1) * math.log1p(-r2 / shrinkage)))

    sizes = {
        "for_shrinkage": size(_SHRINKAGE),
        "for_optimism": size(r2 / (r2 + _OPTIMISM * largest)),
        "for_overall_risk": 0 if timed else math.ceil((1.96 / _MARGIN) ** 2 * f * (1 - f)),
    }
    return SampleSize(parameters=parameters, r2_cox_snell=r2, needed=max(sizes.values()), **sizes)
