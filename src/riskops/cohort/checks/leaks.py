"""Spotting features that give the outcome away."""

import numpy as np
import pyarrow as pa

from riskops.cohort.checks.future_columns import future_columns
from riskops.cohort.dataset import Dataset
from riskops.cohort.plan import Feature
from riskops.core.arrays import Bools, Floats
from riskops.core.findings import Finding, FindingCode
from riskops.core.masking import SMALLEST_COUNT
from riskops.stats.discrimination import auroc

_TOO_GOOD = 0.95
_MAX_ROWS = 20_000


def likely_leaks(dataset: Dataset) -> list[Finding]:
    """A finding for each feature that tells the outcome suspiciously well on its own."""
    known = np.flatnonzero(~dataset.outcomes.censored)
    event = dataset.outcomes.event[known]
    if min(event.sum(), (~event).sum()) < SMALLEST_COUNT:
        return []
    rng = np.random.default_rng(0)
    rows = np.concatenate(
        [rng.permutation(known[side])[: _MAX_ROWS // 2] for side in (event, ~event)]
    )
    event = dataset.outcomes.event[rows]
    dense = [feature for feature in dataset.plan.features if not feature.sparse]
    values = dataset.rows.values.select([feature.name for feature in dense]).take(rows)
    signs = {feature.name: _sign(feature, values[feature.name], event) for feature in dense}
    if dataset.rows.sparse is not None:
        sparse = [feature.name for feature in dataset.plan.features if feature.sparse]
        present = dataset.rows.sparse[rows] != 0
        counts = zip(present[event].sum(axis=0), present[~event].sum(axis=0), strict=True)
        for name, (cases, others) in zip(sparse, counts, strict=True):
            signs[name] = "it is set only for cases" if _one_sided(cases, others, event) else None
    if not dataset.plan.knows_event_times:
        for name, reason in future_columns(dataset.rows.values).items():
            if name in signs:
                signs[name] = signs[name] or reason
    return [
        Finding.of(
            FindingCode.LIKELY_LEAK,
            f"`{name}` is a likely leak: {sign}. Check that it is known at the index time.",
        )
        for name, sign in signs.items()
        if sign
    ]


def _sign(feature: Feature, values: pa.ChunkedArray, event: Bools) -> str | None:
    filled = values.is_valid().to_numpy()
    for state, rows in (("filled", filled), ("empty", ~filled)):
        for who, side in (("cases", event), ("non-cases", ~event)):
            if _one_sided((rows & side).sum(), (rows & ~side).sum(), side):
                return f"it is {state} only for {who}"
    if feature.categorical:
        codes = values.combine_chunks().dictionary_encode(null_encoding="encode").indices.to_numpy()
        score = _rate_in_other_half(codes, event)
    else:
        score = np.nan_to_num(values.cast(pa.float64()).to_numpy(), nan=-np.inf)
        codes = (score != 0).astype(np.int64) * filled
    cases, others = (np.bincount(codes, side) for side in (event, ~event))
    if any(_one_sided(a, b, event) for a, b in zip(cases, others, strict=True)):
        return "one of its values is found only in cases"
    area = auroc(event, score, np.ones(len(event))).value
    area = max(area, 1 - area)
    return f"alone it has an AUROC of {area:.2f}" if area >= _TOO_GOOD else None


def _one_sided(inside: float, outside: float, side: Bools) -> bool:
    """Whether a trait is common on one side, all but absent on the other, and not by chance."""
    share = inside / side.sum()
    expected_outside = share * (~side).sum()
    return bool(
        share >= 0.1 and expected_outside >= SMALLEST_COUNT and outside <= expected_outside / 100
    )


def _rate_in_other_half(codes: np.ndarray, event: Bools) -> Floats:
    """Score rows by their level's event rate in alternate rows, so many levels is no leak."""
    half = np.arange(len(codes)) % 2
    size = 2 * (codes.max() + 1)
    cases, rows = (np.bincount(2 * codes + half, w, size) for w in (event, np.ones(len(codes))))
    other = 2 * codes + 1 - half
    return np.asarray((cases[other] + event.mean()) / (rows[other] + 1))
