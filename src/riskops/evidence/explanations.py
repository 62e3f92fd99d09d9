"""What drives the model: SHAP values on a sample of rows, summed up."""

from dataclasses import dataclass

import numpy as np

from riskops.cohort import Rows
from riskops.core.arrays import Floats, Ints
from riskops.core.masking import SMALLEST_COUNT
from riskops.evidence.characteristics import format_number
from riskops.evidence.curves import binned
from riskops.model import RiskModel
from riskops.stats.importance import agreement, leading, rank_correlation

_SAMPLE = 600
_MAX_BINS = 8


@dataclass(frozen=True)
class Driver:
    name: str
    importance: float
    """The mean size of its SHAP values."""
    unseen: float | None
    """The same on rows that the model was not fitted to."""
    direction: str
    dependence: dict[str, float]
    """The mean SHAP value for each level, or each bin of values under its mean."""
    is_number: bool


@dataclass(frozen=True)
class Explanations:
    rows: int
    top_features: tuple[Driver, ...]
    agreement: float | None
    """The rank correlation of the drivers' importance on seen and unseen rows."""
    means: tuple[float, ...] = ()
    """Every feature's mean SHAP value."""


def explain(
    model: RiskModel, rows: Rows, seen: Ints, unseen: Rows | None, in_a_fold: float | None
) -> Explanations:
    """Without `unseen` rows, the agreement is the one found `in_a_fold`."""
    sample = rows.take(_some(seen))
    shap, matrix = model.explain(sample), model.encoding.matrix(sample)
    importance = np.abs(shap).mean(axis=0)
    elsewhere = None
    if unseen is not None:
        elsewhere = np.abs(model.explain(unseen.take(_some(np.arange(len(unseen)))))).mean(axis=0)
    drivers, dense = [], model.encoding.dense
    for i in leading(importance):
        if i < len(dense):
            values, levels = matrix.dense[:, i], dense[i].levels
        else:
            assert matrix.sparse is not None
            values, levels = matrix.sparse[:, [i - len(dense)]].toarray().ravel(), None
        drivers.append(
            Driver(
                name=model.encoding.names[i],
                importance=float(importance[i]),
                unseen=None if elsewhere is None else float(elsewhere[i]),
                direction="by category" if levels is not None else _direction(values, shap[:, i]),
                dependence=_dependence(values, shap[:, i], levels),
                is_number=levels is None,
            )
        )
    agreed = in_a_fold if elsewhere is None else agreement(importance, elsewhere)
    return Explanations(len(sample), tuple(drivers), agreed, tuple(shap.mean(axis=0).tolist()))


def _some(rows: Ints) -> Ints:
    return np.random.default_rng(0).permutation(rows)[:_SAMPLE]


def _direction(values: Floats, shap: Floats) -> str:
    known = ~np.isnan(values)
    values, shap = values[known], shap[known]
    if not len(values) or not np.ptp(values) or not np.ptp(shap):
        return "mixed"
    trend = max(rank_correlation(values, shap), np.corrcoef(values, shap)[0, 1], key=abs)
    return "mixed" if abs(trend) < 0.5 else "raises risk" if trend > 0 else "lowers risk"


def _dependence(values: Floats, shap: Floats, levels: tuple[str, ...] | None) -> dict[str, float]:
    known = ~np.isnan(values)
    bins = {}
    if levels is not None:
        sizes = np.bincount(values[known].astype(np.int64), minlength=len(levels) + 1)
        commonest = np.sort(np.argsort(-sizes, kind="stable")[:_MAX_BINS])
        bins = {("(others)", *levels)[code]: values == code for code in commonest}
    elif known.any():
        distinct, place = np.unique(values, return_inverse=True)
        if np.count_nonzero(~np.isnan(distinct)) > _MAX_BINS:
            place[known] = binned(values[known], _MAX_BINS)
        groups = (known & (place == i) for i in np.unique(place[known]))
        bins = {format_number(values[rows].mean()): rows for rows in groups}
    bins["(missing)"] = ~known
    return {
        label: float(shap[rows].mean())
        for label, rows in bins.items()
        if rows.sum() >= SMALLEST_COUNT
    }
