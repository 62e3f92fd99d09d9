"""Checks of the data and of drift: for each variable, its missingness and its values."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from riskops.core.arrays import Floats, Ints
from riskops.evidence.profile import Histogram
from riskops.monitoring.change_point import change_point
from riskops.monitoring.check_result import CheckResult, CheckState, show_share
from riskops.monitoring.drift_tests import BinnedWindow, DriftStatistics, DriftTests

MIN_ROWS = 100
MIN_PATIENTS = 30
_STATES: tuple[CheckState, ...] = ("too little data", "ok", "unsure", "alert")
_KINDS = {"missing": "missing", "range": "range", "unseen": "unseen"}
_MIN_UNIT_FACTOR = 1.5


def severities(tests: DriftTests, results: DriftStatistics) -> Floats:
    """Each test's state, as its place in `_STATES`.

    An alert needs a change that is statistically significant and above a minimum effect size.
    """
    size, z = results.size, results.z
    is_near = ((size >= 0.75) & (z >= 2.5)) | ((size >= 1) & (tests.name != "level"))
    rules = [(size >= 1) & (z >= tests.critical), results.rows < MIN_PATIENTS, is_near]
    return np.select(rules, [3, 0, 2], 1)


def check_variables(
    tests: DriftTests,
    results: DriftStatistics,
    columns: list[Floats],
    least_shift: float,
    dated: tuple[BinnedWindow, np.ndarray] | None = None,
) -> Iterator[tuple[int, CheckResult]]:
    """Each result, with its variable's place among the histograms.

    With the window and its index times, an alert says when the change began.
    """
    severity = severities(tests, results)
    # Among alerts, values that the model never saw say most, and a change in spread says least.
    priority = np.isin(tests.name, ["range", "unseen"]) * 1 - (tests.name == "tails")
    order = np.lexsort((results.size, priority * (severity == 3), severity))
    leading = {(tests.variable[t], tests.name[t] == "missing"): t for t in order.tolist()}
    for (variable, is_missing), test in sorted(leading.items()):
        h, state = tests.histograms[variable], _STATES[int(severity[test])]
        check = CheckResult(
            topic="missing" if is_missing else h.kind,
            kind="flagged" if h.kind == "flag" else _KINDS.get(tests.name[test], "drift"),
            variable=h.name,
            state=state,
            text=f"`{h.name}` has too few values to check."
            if state == "too little data"
            else _describe(h, tests, results, test, least_shift),
            size=float(results.size[test]),
            rows=int(results.rows[test]),
        )
        affected: Ints | slice = slice(None)
        if state == "alert" and dated:
            window, times = dated
            ordered = np.argsort(times, kind="stable")
            residuals = tests.residuals(test, results.reference[test], window)[ordered]
            affected = ordered[change_point(residuals) :]
            check = replace(check, since=times[affected[0]].item())
            affected = affected if len(affected) >= MIN_ROWS else slice(None)
        if state == "alert" and check.topic in ("number", "category"):
            check = _diagnose(check, h, columns[variable][affected])
        yield int(variable), check


def _describe(
    h: Histogram, tests: DriftTests, results: DriftStatistics, test: int, least: float
) -> str:
    name, current, reference = tests.name[test], results.current[test], results.reference[test]
    subject = "The risk" if h.kind == "risk" else f"`{h.name}`"
    if name == "shift":
        way = "higher" if current > reference else "lower"
        return f"{subject} is {results.size[test] * least:.2f} SD {way} than in development."
    if name == "level" and h.kind == "category":
        what = f"is `{h.levels[tests.bins[test][0] - 2]}`"
    elif name == "range":
        what = f"is outside its range, {h.edges[0]:g} to {h.edges[-1]:g},"
    else:
        what = {
            "missing": "is missing",
            "unseen": "has a category that was unseen or rare",
            "tails": "is unusually high or low",
            "level": "is flagged" if h.kind == "flag" else "is recorded",
        }[name]
    share = show_share(current, results.rows[test])
    return f"{subject} {what} in {share} of rows, against {reference:.1%} in development."


def _diagnose(check: CheckResult, h: Histogram, values: Floats) -> CheckResult:
    """The same alert, named for its likely cause where the values show one."""
    values = values[~np.isnan(values)]
    if not len(values):
        return check
    shares = np.array(h.shares[1:]) / sum(h.shares[1:])
    distinct, counts = np.unique(values, return_counts=True)
    mode_share = counts.max() / len(values)
    is_stuck = shares.max() < 1 if mode_share == 1 else mode_share >= 0.9 and shares.max() < 0.5
    is_pooled = h.kind == "category" and distinct[counts.argmax()] == 0
    if is_stuck and not is_pooled:
        share = show_share(mode_share, len(values))
        text = f"`{h.name}` has one value in {share} of rows, and varied in development."
        return replace(check, kind="frozen", text=text)
    below = np.cumsum(shares)[:-1]
    middle = (below >= 0.1) & (below <= 0.9)
    if h.kind == "number" and middle.sum() >= 3 and (edges := np.array(h.edges)[middle]).all():
        factors = np.quantile(values, below[middle]) / edges
        factor = float(np.median(factors))
        is_steady = factor > 0 and np.abs(factors / factor - 1).max() < 0.25
        if is_steady and max(factor, 1 / factor) >= _MIN_UNIT_FACTOR:
            text = f"`{h.name}` is about {factor:.3g} times what it was in development."
            return replace(check, kind="unit", text=text)
    return check
