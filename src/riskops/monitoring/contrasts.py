"""The tests of a window against the profile. Each gives every bin a score, and compares means."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtri

from riskops.core.arrays import Floats, Ints
from riskops.evidence.profile import MISSING, Histogram, Profile, rows_present

FALSE_ALARMS = 0.005
_LEAST_STRANGERS = 0.02
_LEAST_GAP = 0.01
_WORTH_ADJUSTING = 2.5


@dataclass(frozen=True)
class Binned:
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
class Results:
    """An entry for each test."""

    current: Floats
    usual: Floats
    rows: Floats
    size: Floats
    """As a multiple of the test's limit."""
    z: Floats
    counts: Floats
    """For each bin, not for each test."""


class Contrasts:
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
        self.critical = float(-ndtri(FALSE_ALARMS / len(tests) / 2))
        self._least_shift = least_shift
        mean, square, share = self._moments(np.concatenate([h.shares for h in every]))
        fitted = self._moments(np.concatenate([h.fitted or h.shares for h in every]))[0]
        self._ends = np.minimum(mean, fitted), np.maximum(mean, fitted)
        self._variance = np.maximum(square - mean**2, 0)
        self._reference_rows = np.maximum(share * profile.independent_rows, 1)

    def run(self, window: Binned) -> Results:
        counts = window.counts(self.histograms)
        mean, square, rows = self._moments(counts)
        usual = np.clip(mean, *self._ends)
        gap = np.where(rows > 0, mean - usual, 0)
        # The larger of the two variances keeps a few rows in a rare bin from looking like proof.
        variance = np.maximum(self._variance, square - 2 * usual * mean + usual**2) + 1e-12
        noise = 1 / np.maximum(rows, 1)
        size = self._sizes(gap, usual)
        z = np.abs(gap) / np.sqrt(variance * (noise + 1 / self._reference_rows))
        # Returning patients only weaken evidence, so they are counted only where there is some.
        for test in np.flatnonzero((z >= _WORTH_ADJUSTING) & (size >= 0.5)).tolist():
            noise[test] *= self._design_effect(test, usual[test], window)
        z = np.abs(gap) / np.sqrt(variance * (noise + 1 / self._reference_rows))
        return Results(mean, usual, rows, size, z, counts)

    def _moments(self, counts: Floats) -> tuple[Floats, Floats, Floats]:
        everyone = np.add.reduceat(counts, self.starts[:-1])[self.variable]
        missing = counts[self.starts[self.variable] + MISSING]
        rows = np.where(self.name == "missing", everyone, everyone - missing)
        divisor = np.where(rows > 0, rows, 1)
        return self._scores @ counts / divisor, self._squares @ counts / divisor, rows

    def _sizes(self, gap: Floats, usual: Floats) -> Floats:
        before, after = (2 * np.arcsin(np.sqrt(np.clip(s, 0, 1))) for s in (usual, usual + gap))
        cohens_h = np.abs(after - before) / self._least_shift
        sizes = {
            "missing": np.abs(gap) / np.clip((1 - usual) / 2, _LEAST_GAP, 0.05),
            "range": gap.clip(0) / _LEAST_STRANGERS,
            "unseen": gap.clip(0) / _LEAST_STRANGERS,
            "shift": np.abs(gap) / np.sqrt(self._variance).clip(0.05) / self._least_shift,
        }
        share = np.minimum(cohens_h, np.abs(gap) / _LEAST_GAP)
        return np.select([self.name == name for name in sizes], list(sizes.values()), share)

    def _design_effect(self, test: int, usual: float, window: Binned) -> float:
        variable = self.variable[test]
        residuals = np.full(self.histograms[variable].width, -usual)
        residuals[self.bins[test]] += self._own_scores[test]
        residuals[MISSING] *= self.name[test] == "missing"
        rows = residuals[window.column(variable)]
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
