"""Spotting features that give the outcome away."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from riskops.cohort.checks.future_columns import future_columns
from riskops.cohort.dataset import Dataset
from riskops.cohort.plan import Feature
from riskops.core.arrays import Bools, Floats
from riskops.core.findings import Finding, FindingAction, FindingCode
from riskops.core.masking import SMALLEST_COUNT
from riskops.stats.discrimination import auroc

_TOO_GOOD = 0.90
_INCREDIBLE = 0.97
_INCREDIBLE_AT_LEAST = 0.95
_COMMON, _SURE = 0.1, 30
_MAX_ROWS = 20_000


class _LeakSign(NamedTuple):
    reason: str
    blocks: bool = True
    """A name never does, nor a trait of non-cases, such as a test that the well are spared."""


def incredible_model(area: float, lower: float | None) -> list[Finding]:
    """From the held-out AUROC and the lower end of its interval."""
    if area < _INCREDIBLE and (lower or 0) < _INCREDIBLE_AT_LEAST:
        return []
    message = (
        f"The model's AUROC is {area:.2f}, which clinical prediction hardly ever reaches. Its "
        "leading features may be known only after the index time."
    )
    return [Finding.blocking(FindingCode.INCREDIBLE_MODEL, message)]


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
            gap = cases / event.sum() - others / (~event).sum()
            only = _of_cases("it is set only for cases", cases, others, event)
            signs[name] = _too_good(0.5 + gap / 2) or only
    if not dataset.plan.knows_event_times:
        for name, reason in future_columns(dataset.rows.values).items():
            if name in signs:
                signs[name] = signs[name] or _LeakSign(reason, blocks=False)
    return [
        Finding.of(
            FindingCode.LIKELY_LEAK,
            f"`{name}` is a likely leak: {sign.reason}. Unless it is known at the index time, "
            "take it out of `features`.",
            action=FindingAction.BLOCKING if sign.blocks else FindingAction.NOTED,
        )
        for name, sign in signs.items()
        if sign
    ]


def _sign(feature: Feature, values: pa.ChunkedArray, event: Bools) -> _LeakSign | None:
    filled = values.is_valid().to_numpy()
    signs: list[_LeakSign | None] = []
    for state, rows in (("filled", filled), ("empty", ~filled)):
        with_event, without = (rows & event).sum(), (rows & ~event).sum()
        signs.append(_of_cases(f"it is {state} only for cases", with_event, without, event))
        if _one_sided(without, with_event, ~event):
            signs.append(_LeakSign(f"it is {state} only for non-cases", blocks=False))
    if feature.categorical:
        codes = values.combine_chunks().dictionary_encode(null_encoding="encode").indices.to_numpy()
        score = _rate_in_other_half(codes, event)
    else:
        score = np.nan_to_num(values.cast(pa.float64()).to_numpy(), nan=-np.inf)
        codes = (score != 0).astype(np.int64) * filled
    cases, others = (np.bincount(codes, side) for side in (event, ~event))
    reason = "one of its values is found only in cases"
    common = np.flatnonzero(cases >= _COMMON * event.sum())
    signs += [_of_cases(reason, cases[i], others[i], event) for i in common]
    signs.append(_too_good(auroc(event, score, np.ones(len(event))).value))
    return max(filter(None, signs), key=lambda sign: sign.blocks, default=None)


def _of_cases(reason: str, cases: float, others: float, event: Bools) -> _LeakSign | None:
    """A grave state, such as shock, is rare in non-cases too. Only a near-total absence blocks."""
    if not _one_sided(cases, others, event):
        return None
    return _LeakSign(reason, blocks=bool(cases >= _SURE * (others + 1)))


def _too_good(area: float) -> _LeakSign | None:
    area = max(area, 1 - area)
    return _LeakSign(f"alone it has an AUROC of {area:.2f}") if area >= _TOO_GOOD else None


def _one_sided(inside: float, outside: float, side: Bools) -> bool:
    """Whether a trait is common on one side, all but absent on the other, and not by chance."""
    share = inside / side.sum()
    expected_outside = share * (~side).sum()
    return bool(
        share >= _COMMON
        and expected_outside >= SMALLEST_COUNT
        and outside <= expected_outside / 100
    )


def _rate_in_other_half(codes: np.ndarray, event: Bools) -> Floats:
    """Score rows by their level's event rate in alternate rows, so many levels is no leak."""
    half = np.arange(len(codes)) % 2
    size = 2 * (codes.max() + 1)
    cases, rows = (np.bincount(2 * codes + half, w, size) for w in (event, np.ones(len(codes))))
    other = 2 * codes + 1 - half
    return np.asarray((cases[other] + event.mean()) / (rows[other] + 1))
