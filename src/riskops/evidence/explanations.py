"""Feature importance: SHAP values on a sample of rows (Lundberg and Lee, NeurIPS 2017)."""

from dataclasses import dataclass

import numpy as np

from riskops.cohort import Rows
from riskops.core.arrays import Floats, Ints
from riskops.core.masking import SMALLEST_COUNT
from riskops.evidence.characteristics import format_number
from riskops.evidence.curves import binned
from riskops.model import RiskModel
from riskops.stats.importance import agreement, rank_correlation, top_indices

_SAMPLE_ROWS = 600
_MAX_BINS = 8


@dataclass(frozen=True)
class FeatureEffect:
    name: str
    importance: float
    """Its mean absolute SHAP value."""
    unseen: float | None
    """The same on rows that the model was not fitted to."""
    direction: str
    dependence: dict[str, float]
    """The mean SHAP value for each level, or each bin of values under its mean."""
    is_number: bool


@dataclass(frozen=True)
class Explanations:
    rows: int
    top_features: tuple[FeatureEffect, ...]
    agreement: float | None
    """The rank correlation of the features' importance on seen and unseen rows."""
    means: tuple[float, ...] = ()
    """Every feature's mean SHAP value."""


def explain(
    model: RiskModel, rows: Rows, seen: Ints, unseen: Rows | None, fold_agreement: float | None
) -> Explanations:
    """Without `unseen` rows, the agreement is `fold_agreement`."""
    sample = rows.take(_subsample(seen))
    shap, matrix = model.explain(sample), model.encoding.matrix(sample)
    importance = np.abs(shap).mean(axis=0)
    held_out_importance = None
    if unseen is not None:
        held_out_importance = np.abs(
            model.explain(unseen.take(_subsample(np.arange(len(unseen)))))
        ).mean(axis=0)
    features, dense = [], model.encoding.dense
    for i in top_indices(importance):
        if i < len(dense):
            values, levels = matrix.dense[:, i], dense[i].levels
        else:
            assert matrix.sparse is not None
            values, levels = matrix.sparse[:, [i - len(dense)]].toarray().ravel(), None
        features.append(
            FeatureEffect(
                name=model.encoding.names[i],
                importance=float(importance[i]),
                unseen=None if held_out_importance is None else float(held_out_importance[i]),
                direction="by category" if levels is not None else _direction(values, shap[:, i]),
                dependence=_dependence(values, shap[:, i], levels),
                is_number=levels is None,
            )
        )
    rank_agreement = (
        fold_agreement
        if held_out_importance is None
        else agreement(importance, held_out_importance)
    )
    return Explanations(
        len(sample), tuple(features), rank_agreement, tuple(shap.mean(axis=0).tolist())
    )


def _subsample(rows: Ints) -> Ints:
    return np.random.default_rng(0).permutation(rows)[:_SAMPLE_ROWS]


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
