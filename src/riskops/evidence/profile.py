"""The monitor's reference: binned development data, holding no patient's row."""

import numpy as np

from riskops.cohort import Rows
from riskops.core.arrays import Floats, Ints
from riskops.core.frozen import Frozen
from riskops.core.masking import SMALLEST_COUNT
from riskops.model.encoding import Encoding

_BINS = 20


class Histogram(Frozen):
    """A variable's distribution. A category's bins are its codes."""

    name: str
    categorical: bool
    edges: tuple[float, ...]
    shares: tuple[float, ...]
    """Among the values that are not missing."""
    missing: float

    def bins(self, values: Floats) -> Ints:
        """The bin of each value that is not missing."""
        return np.searchsorted(self.edges, values[~np.isnan(values)], side="right")


class Profile(Frozen):
    rows: int
    patients: int
    features: tuple[Histogram, ...]
    risk: Histogram


def build_profile(encoding: Encoding, development: Rows, held_out_risk: Floats) -> Profile:
    dense = encoding.matrix(development).dense
    return Profile(
        rows=len(development),
        patients=len(np.unique(development.patients)),
        features=tuple(
            _histogram(feature.name, dense[:, i], feature.levels)
            for i, feature in enumerate(encoding.dense)
        ),
        risk=_histogram("risk", held_out_risk, None),
    )


def _histogram(name: str, values: Floats, levels: tuple[str, ...] | None) -> Histogram:
    present = np.sort(values[~np.isnan(values)])
    edges = _quantile_edges(present) if levels is None else np.arange(len(levels)) + 0.5
    counts = np.bincount(np.searchsorted(edges, present, side="right"), minlength=len(edges) + 1)
    return Histogram(
        name=name,
        categorical=levels is not None,
        edges=edges.tolist(),
        shares=(counts / max(len(present), 1)).tolist(),
        missing=1 - len(present) / len(values),
    )


def _quantile_edges(ordered: Floats) -> Floats:
    """Edges midway between values, that leave no bin with a small count."""
    bins = min(_BINS, len(ordered) // SMALLEST_COUNT)
    quantiles = ordered[np.arange(1, bins) * len(ordered) // max(bins, 1)]
    cuts = [0]
    for cut in np.unique([np.searchsorted(ordered, quantiles, side) for side in ("left", "right")]):
        if min(cut - cuts[-1], len(ordered) - cut) >= SMALLEST_COUNT:
            cuts.append(cut)
    return np.array([(ordered[cut - 1] + ordered[cut]) / 2 for cut in cuts[1:]])
