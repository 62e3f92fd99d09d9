"""Two-sample z-tests of a window against the profile. Each scores every bin, and compares means.

A share's test scores its bins 1 and the rest 0. The test of a shift scores each bin by its midrank
in the reference, which is ridit analysis: Bross (1958), How to use ridit analysis, Biometrics 14.
A window's tests share one error rate by Bonferroni's inequality: Dunn (1961), Multiple comparisons
among means, Journal of the American Statistical Association 56.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtri

from riskops.core.arrays import Floats, Ints
from riskops.evidence.profile import MISSING, Histogram, Profile, rows_present

FAMILY_ALPHA = 0.005
_MIN_OUT_OF_RANGE = 0.02
_MIN_DIFFERENCE = 0.01
_MIN_Z_TO_ADJUST = 2.5


@dataclass(frozen=True)
class BinnedWindow:
    """A window: each row's bin for the dense features and the outputs, and the sparse features."""

    codes: list[Ints]
    patients: Ints
    sparse: csr_array | None = None

    @classmethod
    def of(
        cls, profile: Profile, columns: list[Floats], patients: Ints, sparse: csr_array | None
    ) -> Self:
        pairs = zip((*profile.features, *profile.outputs), columns, strict=True)
        return cls([h.bins(np.ascontiguousarray(values)) for h, values in pairs], patients, sparse)

    def column(self, variable: int) -> Ints:
        if self.sparse is None or variable < len(self.codes):
            return self.codes[variable]
        return np.asarray(1 + (self.sparse[:, [variable - len(self.codes)]].toarray()[:, 0] != 0))

    def counts(self, histograms: list[Histogram]) -> Floats:
        dense = zip(self.codes, histograms, strict=False)
        parts = [np.bincount(codes, minlength=len(h.shares)) for codes, h in dense]
        if self.sparse is not None:
            present = rows_present(self.sparse)
            parts.append(np.column_stack([0 * present, len(self.patients) - present, present]))
        return np.concatenate(parts, axis=None).astype(float)


@dataclass(frozen=True)
class DriftStatistics:
    """An entry for each test."""

    current: Floats
    reference: Floats
    rows: Floats
    size: Floats
    """As a multiple of the test's limit."""
    z: Floats
    counts: Floats
    """For each bin, not for each test."""


class DriftTests:
    """A profile's tests as one matrix, so that a window costs little more than counting it."""

    def __init__(self, profile: Profile, least_shift: float) -> None:
        self.histograms = every = [*profile.features, *profile.outputs, *profile.sparse]
        self.starts = np.cumsum([0, *(h.width for h in every)])
        tests = [(i, *test) for i, h in enumerate(every) for test in _tests(h)]
        variables, names, bins, scores = zip(*tests, strict=True)
        self.variable, self.name = np.array(variables), np.array(names)
        self.bins: tuple[Ints, ...] = bins
        self._own_scores: tuple[Floats, ...] = scores
        places = np.concatenate([b + self.starts[i] for i, b in zip(variables, bins, strict=True)])
        layout = (np.concatenate(scores), places, np.cumsum([0, *map(len, bins)]))
        self._scores = csr_array(layout, shape=(len(tests), self.starts[-1]))
        self._squares = self._scores.power(2)
        self.critical = float(-ndtri(FAMILY_ALPHA / len(tests) / 2))
        self._least_shift = least_shift
        mean, square, share = self._moments(np.concatenate([h.shares for h in every]))
        fitted = self._moments(np.concatenate([h.fitted or h.shares for h in every]))[0]
        self._ends = np.minimum(mean, fitted), np.maximum(mean, fitted)
        self._variance = np.maximum(square - mean**2, 0)
        self._reference_rows = np.maximum(share * profile.independent_rows, 1)

    def run(self, window: BinnedWindow) -> DriftStatistics:
        counts = window.counts(self.histograms)
        mean, square, rows = self._moments(counts)
        reference = np.clip(mean, *self._ends)
        difference = np.where(rows > 0, mean - reference, 0)
        # The larger of the two variances keeps a few rows in a rare bin from being significant.
        variance = np.maximum(self._variance, square - 2 * reference * mean + reference**2) + 1e-12
        noise = 1 / np.maximum(rows, 1)
        size = self._effect_sizes(difference, reference)
        z = np.abs(difference) / np.sqrt(variance * (noise + 1 / self._reference_rows))
        # Clustering can only lower z, so it is computed only for tests that might alarm.
        for test in np.flatnonzero((z >= _MIN_Z_TO_ADJUST) & (size >= 0.5)).tolist():
            noise[test] *= self._design_effect(test, reference[test], window)
        z = np.abs(difference) / np.sqrt(variance * (noise + 1 / self._reference_rows))
        return DriftStatistics(mean, reference, rows, size, z, counts)

    def residuals(self, test: int, reference: float, window: BinnedWindow) -> Floats:
        """Each row's score in one test, less the mean score in the reference."""
        variable = self.variable[test]
        residuals = np.full(self.histograms[variable].width, -reference)
        residuals[self.bins[test]] += self._own_scores[test]
        residuals[MISSING] *= self.name[test] == "missing"
        return residuals[window.column(variable)]

    def _moments(self, counts: Floats) -> tuple[Floats, Floats, Floats]:
        everyone = np.add.reduceat(counts, self.starts[:-1])[self.variable]
        missing = counts[self.starts[self.variable] + MISSING]
        rows = np.where(self.name == "missing", everyone, everyone - missing)
        divisor = np.where(rows > 0, rows, 1)
        return self._scores @ counts / divisor, self._squares @ counts / divisor, rows

    def _effect_sizes(self, difference: Floats, reference: Floats) -> Floats:
        """Effect sizes, as multiples of their limits. A share's is Cohen's h.

        Cohen (1988), Statistical Power Analysis for the Behavioral Sciences, 2nd edition, ch. 6.
        """
        before, after = (
            2 * np.arcsin(np.sqrt(np.clip(s, 0, 1))) for s in (reference, reference + difference)
        )
        cohens_h = np.abs(after - before) / self._least_shift
        sizes = {
            "missing": np.abs(difference) / np.clip((1 - reference) / 2, _MIN_DIFFERENCE, 0.05),
            "range": difference.clip(0) / _MIN_OUT_OF_RANGE,
            "unseen": difference.clip(0) / _MIN_OUT_OF_RANGE,
            "shift": np.abs(difference) / np.sqrt(self._variance).clip(0.05) / self._least_shift,
        }
        share = np.minimum(cohens_h, np.abs(difference) / _MIN_DIFFERENCE)
        return np.select([self.name == name for name in sizes], list(sizes.values()), share)

    def _design_effect(self, test: int, reference: float, window: BinnedWindow) -> float:
        """The variance with rows clustered by patient, over that of independent rows.

        Kish (1965), Survey Sampling.
        """
        rows = self.residuals(test, reference, window)
        sums = np.bincount(window.patients, rows)
        return max(float(sums @ sums / (rows @ rows)), 1.0)


def _tests(h: Histogram) -> Iterator[tuple[str, Ints, Floats]]:
    """Each test's name, and the bins that it scores."""

    def share(name: str, *bins: int) -> tuple[str, Ints, Floats]:
        return name, np.array(bins), np.ones(len(bins))

    if h.kind in ("number", "category"):
        yield share("missing", MISSING)
    if h.kind in ("sparse", "flag"):
        yield share("level", 2)
    elif h.kind == "category" and h.levels:
        yield share("unseen", 1)
        yield from (share("level", level) for level in range(2, h.width))
    elif h.edges:
        if h.kind == "number":
            yield share("range", 1, h.width - 1)
        shares = np.array(h.shares[1:]) / sum(h.shares[1:])
        ranks = np.cumsum(shares) - shares / 2
        yield "shift", np.arange(1, h.width), ranks
        yield share("tails", *1 + np.flatnonzero(np.abs(ranks - 0.5) > 0.4))
