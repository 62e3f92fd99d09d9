"""Random-effects meta-analysis of one statistic across sites or periods.

REML, with the interval of Hartung and Knapp (Stat Med 2001;20:3875) and the prediction interval of
Higgins et al. (J R Stat Soc A 2009;172:137), on the scales of Debray et al. (BMJ 2017;356:i6460).
"""

from collections.abc import Callable, Iterable

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit, stdtrit

from riskops.core.arrays import Floats
from riskops.core.frozen import Frozen
from riskops.stats.performance import Estimates

_MIN_LEVELS = 3


class Pooled(Frozen):
    estimate: float
    lower: float
    upper: float
    prediction_lower: float
    prediction_upper: float
    """Where the true value at a new site, or in a new period, should lie."""
    tau2: float
    """The variance between levels, on the scale of pooling."""


def pool_metrics(levels: Iterable[Estimates]) -> dict[str, Pooled]:
    """AUROC, O/E and the slope, each if at least three levels have it."""
    levels, found = list(levels), {}
    aurocs = [m["auroc"] for m in levels if "auroc" in m and 0 < m["auroc"].estimate < 1]
    ratios = [m["oe_ratio"] for m in levels if "oe_ratio" in m]
    slopes = [m["calibration_slope"] for m in levels if "calibration_slope" in m]
    scaled: dict[str, tuple[list[tuple[float, float]], Callable[[float], float]]] = {
        "auroc": (
            [(logit(a.estimate), a.error() / (a.estimate * (1 - a.estimate))) for a in aurocs],
            expit,
        ),
        "oe_ratio": ([(np.log(r.estimate), r.error(np.log)) for r in ratios], np.exp),
        "calibration_slope": ([(s.estimate, s.error()) for s in slopes], float),
    }
    for name, (pairs, back) in scaled.items():
        if len(pairs := [pair for pair in pairs if pair[1] > 0]) >= _MIN_LEVELS:
            values, errors = np.array(pairs).T
            found[name] = random_effects(values, errors, back)
    return found


def random_effects(values: Floats, errors: Floats, back: Callable[[float], float]) -> Pooled:
    """`back` maps from the scale of `values` to the statistic's own."""

    def fit(tau2: float) -> tuple[Floats, float, float]:
        weight = 1 / (errors**2 + tau2)
        mean = float(weight @ values / weight.sum())
        return weight, mean, float(weight @ (values - mean) ** 2)

    def deviance(tau2: float) -> float:
        weight, _, spread = fit(tau2)
        return float(spread - np.log(weight).sum() + np.log(weight.sum()))

    most, count = float(np.ptp(values)) ** 2 + 1e-12, len(values)
    tau2 = minimize_scalar(deviance, bounds=(0, most), options={"xatol": 1e-12}).x
    weight, mean, spread = fit(tau2)
    variance = spread / (count - 1) / weight.sum()
    margin = stdtrit(count - 1, 0.975) * np.sqrt(variance)
    reach = stdtrit(count - 2, 0.975) * np.sqrt(tau2 + variance)
    return Pooled(
        estimate=back(mean),
        lower=back(mean - margin),
        upper=back(mean + margin),
        prediction_lower=back(mean - reach),
        prediction_upper=back(mean + reach),
        tau2=tau2,
    )
