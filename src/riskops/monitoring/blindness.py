"""Checks that the monitor can still see: outcomes arrive, and patients are in the cohort."""

from datetime import datetime, timedelta

import numpy as np

from riskops.core.masking import show_count
from riskops.monitoring.check_result import CheckResult, CheckState, show_share
from riskops.monitoring.drift import MIN_PATIENTS, MIN_ROWS
from riskops.monitoring.periods import DailySums

_LATEST_ROWS = 400
_MAX_UNJUDGED = 0.5
_MIN_IN_COHORT = 0.02
_MAX_COHORT_LOSS = 0.3


def check_overdue(days: DailySums, now: datetime, allowed: timedelta) -> CheckResult:
    """Whether the latest predictions that should have an outcome by now can be judged.

    `allowed` is the outcome window and the delay that an outcome may have after it.
    """
    late = days[(days.day + 1 <= np.datetime64(now - allowed)) & (days.due > 0)]
    latest = late[np.cumsum(late.due[::-1])[::-1] - late.due < _LATEST_ROWS]
    due, unjudged = latest.due.sum(), (latest.due - latest.judged).sum()
    if due < MIN_ROWS:
        text = "Too few outcomes are due to tell whether they arrive."
        return CheckResult("overdue", "overdue", "outcomes", "too little data", text)
    size = float(unjudged / due / _MAX_UNJUDGED)
    state: CheckState = "alert" if size >= 1 else "unsure" if size >= 0.4 else "ok"
    # The fault began where the days that are mostly judged end.
    start = int(np.argmax(np.cumsum((late.due - 2 * late.judged)[::-1])[::-1]))
    since, lacking = late.day[start].astype("M8[s]").item(), (late.due - late.arrived)[start:]
    share = show_share(unjudged / due, due)
    text = f"Of the latest predictions that are due an outcome, {share} cannot be judged."
    if state == "alert" and lacking.sum():
        text += f" {show_count(int(lacking.sum()))} outcomes are overdue."
    elif state == "alert":
        text += " Too few patients are known to have been followed to the end of the window."
    return CheckResult("overdue", "overdue", "outcomes", state, text, size, since=since)


def check_cohort(
    inside: int, rows: int, patients: int, usual: float | None, since: datetime | None
) -> CheckResult:
    """Callers may send patients who are outside the cohort, so the usual share is learned."""
    if patients < MIN_PATIENTS:
        text = "There are too few patients to check the share in the cohort."
        return CheckResult("cohort", "cohort", "cohort", "too little data", text)
    share = inside / rows
    text = f"{show_share(1 - share, rows)} of the rows are outside the cohort".capitalize()
    if usual is None:
        size, is_certain = (1 - share) / (1 - _MIN_IN_COHORT), rows >= MIN_ROWS or not inside
    else:
        size = max(1 - share / usual, 0) / _MAX_COHORT_LOSS
        is_certain = usual - share >= 5 * (max(usual * (1 - usual), 0.05) / patients) ** 0.5
        text += f", against a usual {1 - usual:.0%}"
    state: CheckState = "ok" if size < 1 else "alert" if is_certain else "unsure"
    return CheckResult("cohort", "cohort", "cohort", state, f"{text}.", size, rows, since)
