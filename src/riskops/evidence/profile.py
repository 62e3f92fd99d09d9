"""The monitor's reference: binned development data, holding no patient's row or value."""

from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from riskops.cohort import Rows
from riskops.core.arrays import Floats, Ints
from riskops.core.frozen import Frozen
from riskops.core.masking import SMALLEST_COUNT
from riskops.model import RiskModel
from riskops.model.cutoffs import Cutoff
from riskops.model.encoding import EncodedFeature

MISSING = 0
_BINS = 20
_FITTED_ROWS = 20_000


class Histogram(Frozen):
    """A distribution, whose first bin holds the missing values.

    A number's other bins lie between `edges`, the first and last of which bound its range. A
    category's are its codes: the rare levels, then `levels`. The rest have two bins: no and yes.
    """

    name: str
    kind: Literal["number", "category", "sparse", "risk", "flag"]
    edges: tuple[float, ...] = ()
    levels: tuple[str, ...] = ()
    shares: tuple[float, ...] = ()
    fitted: tuple[float, ...] = ()
    """Where `shares` are of held-out risks, the same for the final model's own."""

    @property
    def width(self) -> int:
        if self.kind in ("sparse", "flag"):
            return 3
        return 2 + len(self.levels) + len(self.edges)

    def bins(self, values: Floats) -> Ints:
        if self.kind in ("number", "risk"):
            edges = np.array(self.edges)
            edges[-1:] = np.nextafter(edges[-1:], np.inf)
            codes = np.searchsorted(edges, values, side="right") + 1
            codes[np.isnan(values)] = MISSING
        else:
            codes = np.where(np.isnan(values), MISSING, values + 1).astype(np.int64)
        return np.asarray(codes.astype(np.min_scalar_type(self.width)))

    def filled(self, values: Floats, fitted: Floats | None = None) -> "Histogram":
        parts = {"shares": values} | ({} if fitted is None else {"fitted": fitted})
        counts = {k: np.bincount(self.bins(v), minlength=self.width) for k, v in parts.items()}
        return self.model_copy(update={key: _shares(each) for key, each in counts.items()})


class Profile(Frozen):
    independent_rows: float
    """The effective sample size, if all rows of a patient are alike (Kish, 1965)."""
    features: tuple[Histogram, ...]
    outputs: tuple[Histogram, ...] = ()
    """The risk, then each flag."""
    sparse: tuple[Histogram, ...] = ()
    contributions: tuple[float, ...] = ()
    """Each feature's mean SHAP value."""


def build_profile(
    model: RiskModel, development: Rows, held_out_risk: Floats, contributions: tuple[float, ...]
) -> Profile:
    encoding, matrix = model.encoding, model.encoding.matrix(development)
    sampled = np.random.default_rng(0).permutation(len(matrix))[:_FITTED_ROWS]
    present: list[int] = [] if matrix.sparse is None else rows_present(matrix.sparse).tolist()
    return Profile(
        independent_rows=independent_rows(development.patients),
        features=tuple(map(feature_histogram, encoding.dense, matrix.dense.T)),
        outputs=output_histograms(
            held_out_risk, model.predictor.risk(matrix[sampled]), model.cutoffs
        ),
        sparse=tuple(
            Histogram(name=name, kind="sparse", shares=_shares(np.array([0, len(matrix) - n, n])))
            for name, n in zip(encoding.sparse, present, strict=True)
        ),
        contributions=contributions,
    )


def independent_rows(patients: Ints) -> float:
    visits = np.bincount(patients).astype(float)
    return float(f"{visits.sum() ** 2 / (visits @ visits):.3g}")


def rows_present(sparse: csr_array) -> Ints:
    """For each sparse feature, the rows in which it is not zero."""
    return np.bincount(sparse.indices[sparse.data != 0], minlength=sparse.shape[1])


def feature_histogram(feature: EncodedFeature, values: Floats) -> Histogram:
    if feature.levels is not None:
        return Histogram(name=feature.name, kind="category", levels=feature.levels).filled(values)
    edges: tuple[float, ...] = ()
    if feature.low is not None and feature.high is not None:
        edges = (feature.low, *_quantile_edges(values), feature.high)
    return Histogram(name=feature.name, kind="number", edges=edges).filled(values)


def output_histograms(
    held_out: Floats, fitted: Floats, cutoffs: dict[str, Cutoff]
) -> tuple[Histogram, ...]:
    risk = Histogram(name="risk", kind="risk", edges=(0, *_quantile_edges(held_out), 1))
    flags = (
        Histogram(name=name, kind="flag").filled(
            *(cut.flags(risks).astype(float) for risks in (held_out, fitted))
        )
        for name, cut in cutoffs.items()
    )
    return (risk.filled(held_out, fitted), *flags)


def _shares(counts: Ints) -> tuple[float, ...]:
    """Every small count is stored as the same one."""
    masked_counts = np.where((counts > 0) & (counts < SMALLEST_COUNT), SMALLEST_COUNT / 2, counts)
    return tuple((masked_counts / masked_counts.sum()).tolist())


def _quantile_edges(values: Floats) -> list[float]:
    """Edges between values, that leave no bin with a small count."""
    ordered = np.sort(values[~np.isnan(values)])
    bins = min(_BINS, len(ordered) // SMALLEST_COUNT)
    quantiles = ordered[np.arange(1, bins) * len(ordered) // max(bins, 1)]
    cuts = [0]
    for cut in np.unique([np.searchsorted(ordered, quantiles, side) for side in ("left", "right")]):
        if min(cut - cuts[-1], len(ordered) - cut) >= SMALLEST_COUNT:
            cuts.append(cut)
    return [float(ordered[cut - 1] + ordered[cut]) / 2 for cut in cuts[1:]]
