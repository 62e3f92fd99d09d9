"""Harrell's and Uno's C up to the end of the window, in n log n steps."""

import numpy as np

from riskops.core.arrays import Bools, Floats, Ints
from riskops.stats.estimate import Linearised
from riskops.stats.outcomes import COMPETING, Outcomes


def concordance(outcomes: Outcomes, rank: Ints, weight: Floats) -> tuple[Linearised, Linearised]:
    """Harrell's C and Uno's C. `weight` is the inverse probability of censoring, taken as fixed.

    A case is compared with all who outlasted it and, after Wolbers, with all who had a competing
    event first. Two cases at one time are not compared.

    Harrell et al., JAMA 1982;247:2543; Uno et al., Stat Med 2011;30:1105; Wolbers et al.,
    Biostatistics 2014;15:526.
    """
    order = np.lexsort((rank, ~outcomes.event, outcomes.time))
    time, status, event = outcomes.time[order], outcomes.status[order], outcomes.event[order]
    rank, weight, ones = rank[order], weight[order], np.ones(len(order))
    as_case = np.stack([ones, weight**2]) * event
    concordant, pairs = _pairs(rank, as_case, ones[None])
    # Cases at one time stand in rising order, so only their equal scores have been credited.
    same_time = _starts(time) | _starts(event)
    pairs -= as_case * (_run_lengths(same_time) - 1)
    concordant -= as_case * (_run_lengths(same_time | _starts(rank)) - 1) / 2
    if len(rows := np.flatnonzero(status)[::-1]) > event.sum():
        both = np.stack([ones, weight])[:, rows]
        more = _pairs(rank[rows], both * event[rows], both * (status[rows] == COMPETING))
        concordant[:, rows] += more[0]
        pairs[:, rows] += more[1]
    harrell, uno = (_share(*sums, order) for sums in zip(concordant, pairs, strict=True))
    return harrell, uno


def _share(concordant: Floats, pairs: Floats, order: Ints) -> Linearised:
    if not pairs.sum():
        return Linearised.undefined(len(order))
    value, influence = concordant.sum() / pairs.sum(), np.empty(len(order))
    influence[order] = (concordant - value * pairs) / (pairs.sum() / 2)
    return Linearised(float(value), influence)


def _pairs(rank: Ints, first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """For each row, the weight of its pairs in which the earlier ranks higher, and of them all.

    Rows i before j weigh `first[i] * second[j]`, and equal ranks count a half. Two ranks part at
    one binary digit, so each digit in turn settles the pairs that agree on the digits above it.
    """
    pairs = _within(_starts(np.zeros(len(rank))), first, second)
    concordant, place = np.zeros(first.shape), np.arange(len(rank))
    for digit in reversed(range(int(rank.max()).bit_length())):
        high = (rank >> digit & 1).astype(bool)
        concordant += _within(_starts(rank >> digit + 1), first * high, second * ~high)
        order = np.concatenate([np.flatnonzero(~high), np.flatnonzero(high)])
        rank, place = rank[order], place[order]
        first, second, concordant = (
            part.take(order, axis=1) for part in (first, second, concordant)
        )
    concordant += _within(_starts(rank), first, second) / 2
    return concordant.take(np.argsort(place), axis=1), pairs


def _within(starts: Bools, first: Floats, second: Floats) -> Floats:
    """For each row, the weight of its pairs inside its own run."""
    heads, lengths = _runs(starts)
    before = np.cumsum(first, axis=1) - first
    before -= np.repeat(before[:, heads], lengths, axis=1)
    through = np.cumsum(second, axis=1)
    after = np.repeat(through[:, heads + lengths - 1], lengths, axis=1) - through
    return np.asarray(first * after + second * before)


def _starts(values: np.ndarray) -> Bools:
    return np.concatenate([[True], values[1:] != values[:-1]])


def _runs(starts: Bools) -> tuple[Ints, Ints]:
    heads = np.flatnonzero(starts)
    return heads, np.diff(heads, append=len(starts))


def _run_lengths(starts: Bools) -> Ints:
    lengths = _runs(starts)[1]
    return np.repeat(lengths, lengths)
