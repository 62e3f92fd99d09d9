"""Feeds that have stopped: values that should turn up now and then, and no longer do.

Evidence builds up from check to check. A Bernoulli CUSUM for a tenfold fall picks the start of each
run: Reynolds and Stoumbos (1999), A CUSUM chart for monitoring a proportion when inspecting
continuously, Journal of Quality Technology 31. The run's count is then held to its exact
beta-binomial tail, which allows for the size of the reference.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from math import log
from typing import NamedTuple

import numpy as np
from scipy.special import betaln, gammaln

from riskops.core.arrays import Bools, Ints
from riskops.core.durations import DAY
from riskops.core.frozen import Frozen
from riskops.core.masking import show_count
from riskops.evidence.profile import MISSING, Histogram, Profile
from riskops.monitoring.check_result import CheckResult, show_share
from riskops.monitoring.drift_tests import BinnedWindow

_ALPHA = 0.5 / 365
"""For all of one check's tests together."""
_RARE = 0.01
"""A commoner value starts more runs, each a chance of a false alarm, so its test is stricter."""
_FALL = 0.1
_MAX_RATIO = 0.25
_SCORE_TO_RECOVER = 7.0
_MEMORY = 30 * DAY
_MAX_REMEMBERED = 50_000


class FeedRun(NamedTuple):
    score: float = 0.0
    patients: int = 0
    hits: int = 0
    since: datetime | None = None
    is_alarming: bool = False


class FeedState(Frozen):
    cursor: int = 0
    void: int = 0
    """The last prediction and the last void that were taken in."""
    runs: dict[str, FeedRun] = {}
    recent: list[int] = []
    earlier: list[int] = []
    """Patients who were counted lately, and so bring no new evidence when they return."""
    recent_since: datetime | None = None


@dataclass(frozen=True)
class _Feed:
    """A test of how often a variable falls in some of its bins."""

    variable: int
    histogram: Histogram
    topic: str
    bins: tuple[int, ...]
    share: float
    words: str


def check_feeds(
    profile: Profile, window: BinnedWindow, times: np.ndarray, state: FeedState, now: datetime
) -> tuple[list[CheckResult], FeedState]:
    """The alarms, and the next state. `window` holds only new rows, in order of `times`."""
    is_fresh, state = _fresh_patients(window.patients, state, now)
    feeds, runs, alarms = list(_feeds(profile)), {}, []
    for feed in feeds:
        key = f"{feed.variable} {feed.topic} {feed.bins[0]}"
        codes = window.column(feed.variable)
        is_hit = np.isin(codes, feed.bins, kind="sort")
        # A hit always counts, so that patients who return can only speak for the feed.
        counted = is_hit | (is_fresh & ((codes != MISSING) | (feed.topic == "missing")))
        before = state.runs.get(key, FeedRun())
        run = _extended(before, is_hit[counted], times[counted], feed.share)
        if not run.is_alarming and run.hits < _MAX_RATIO * feed.share * run.patients:
            tail = _lower_tail(run.hits, run.patients, feed.share, profile.independent_rows)
            run = run._replace(is_alarming=tail < _ALPHA / len(feeds) * min(_RARE / feed.share, 1))
        if run.is_alarming:
            run = run._replace(score=min(run.score, _SCORE_TO_RECOVER))
            alarms.append(_alarm(feed, run))
        runs[key] = run
    return alarms, state.model_copy(update={"runs": runs})


def _fresh_patients(patients: Ints, state: FeedState, now: datetime) -> tuple[Bools, FeedState]:
    recent, earlier, since = state.recent, state.earlier, state.recent_since or now
    if now - since >= _MEMORY or len(recent) >= _MAX_REMEMBERED:
        recent, earlier, since = [], recent, now
    is_fresh = np.zeros(len(patients), dtype=bool)
    is_fresh[np.unique(patients, return_index=True)[1]] = True
    is_fresh &= ~np.isin(patients, np.array([*recent, *earlier], np.int64))
    recent = [*recent, *patients[is_fresh].tolist()]
    changes = {"recent": recent, "earlier": earlier, "recent_since": since}
    return is_fresh, state.model_copy(update=changes)


def _feeds(profile: Profile) -> Iterator[_Feed]:
    """Shares of over a half are left to the windows, which see their loss at once."""
    for i, h in enumerate([*profile.features, *profile.outputs, *profile.sparse]):
        present, shares = list(range(1, h.width)), np.array(h.shares)
        tests: list[tuple[str, list[int], str]] = []
        if h.kind in ("number", "category"):
            tests.append(("missing", present, "has been recorded"))
        if h.kind == "sparse":
            tests.append((h.kind, [2], "has been recorded"))
        elif h.kind == "category":
            tests += [(h.kind, [k], f"has been `{name}`") for k, name in enumerate(h.levels, 2)]
        elif h.kind == "number":
            others = [k for k in present if k != 1 + shares[1:].argmax()]
            tests.append((h.kind, others, "has differed from its usual value"))
        for topic, bins, words in tests:
            total = 1 if topic == "missing" else shares[1:].sum()
            if 0 < (share := shares[bins].sum()) <= total / 2:
                yield _Feed(i, h, topic, tuple(bins), float(share / total), words)


def _extended(run: FeedRun, is_hit: Bools, times: np.ndarray, share: float) -> FeedRun:
    """The score falls only at a hit, so only there can a run end."""
    at, hit, miss = np.flatnonzero(is_hit), log(_FALL), log((1 - _FALL * share) / (1 - share))
    order = np.arange(len(at))
    scores, start = run.score + (order + 1) * hit + (at - order) * miss, 0
    if len(at) and scores.min() <= 0:
        run, start = FeedRun(), int(at[scores.argmin()]) + 1
    rows, hits = len(is_hit) - start, int((at >= start).sum())
    return FeedRun(
        run.score + hits * hit + (rows - hits) * miss,
        run.patients + rows,
        run.hits + hits,
        run.since or (times[start].item() if rows else None),
        run.is_alarming,
    )


def _lower_tail(hits: int, trials: int, share: float, reference_rows: float) -> float:
    """The beta-binomial probability of so few hits."""
    k, a, b = np.arange(hits + 1), share * reference_rows, (1 - share) * reference_rows
    ways = gammaln(trials + 1) - gammaln(k + 1) - gammaln(trials - k + 1)
    return float(np.exp(ways + betaln(a + k, b + trials - k) - betaln(a, b)).sum())


def _alarm(feed: _Feed, run: FeedRun) -> CheckResult:
    name, share = feed.histogram.name, run.hits / run.patients
    text = (
        f"`{name}` {feed.words} in {show_share(share, run.patients)} of the last "
        f"{show_count(run.patients)} patients, against {feed.share:.1%} in development."
    )
    kind = "frozen" if feed.topic == "number" else "missing"
    size = round((1 - share / feed.share) / (1 - _MAX_RATIO), 1)
    return CheckResult(feed.topic, kind, name, "alert", text, size, since=run.since)
