"""Checks of how many predictions arrive: volume and silence."""

from datetime import datetime, timedelta

import numpy as np

from riskops.core.durations import DAY
from riskops.core.masking import show_count
from riskops.monitoring.check_result import CheckResult, CheckState

_WEEK = 7 * DAY
_MAX_WEEKS = 8
_MIN_WEEKS = 3
_LONG_WEEKEND = 4 * DAY


def check_silence(
    logged: np.ndarray, now: datetime, watched_since: datetime, allowed: timedelta | None
) -> CheckResult:
    """Unless stated, twice the longest recent pause is allowed, and at least a day."""
    last = logged.max().item() if len(logged) else watched_since
    if allowed is None:
        recent = np.sort(logged[logged >= np.datetime64(last - _MAX_WEEKS * _WEEK)])
        pauses = [timedelta(0), timedelta(0), *np.sort(np.diff(recent)).tolist()]
        # One short outage in a long history must not teach that outages are normal.
        is_outage = len(recent) and 4 * pauses[-1] < last - recent[0].item()
        pause = pauses[-2 if is_outage else -1]
        is_known = len(recent) and last - recent[0].item() >= 2 * _WEEK
        allowed = max(2 * pause, DAY if is_known else _LONG_WEEKEND)
    quiet = now - last
    state: CheckState = "alert" if quiet > allowed else "ok" if len(logged) else "too little data"
    text = f"There has been no prediction for {_show(quiet)}; up to {_show(allowed)} is allowed."
    return CheckResult(
        "silence", "silence", "predictions", state, text, quiet / allowed, since=last
    )


def check_volume(
    logged: np.ndarray, now: datetime, weights: np.ndarray | None = None
) -> CheckResult:
    """The last seven days against the weeks before, so that weekends cancel out.

    `weights` are the predictions that each time stands for. The z-score is robust, from the median
    and the median absolute deviation: Hampel (1974), The influence curve and its role in robust
    estimation, Journal of the American Statistical Association 69.
    """
    ages = ((np.datetime64(now) - logged) // np.timedelta64(_WEEK)).clip(0)
    counts = np.bincount(ages, weights, minlength=1)
    latest, before = int(counts[0]), counts[1:-1][:_MAX_WEEKS]
    if len(before) < _MIN_WEEKS or not latest:
        text = f"Volume is checked in a week with predictions, after {_MIN_WEEKS} full weeks."
        return CheckResult("volume", "volume", "predictions", "too little data", text)
    usual = float(np.median(before))
    spread = 1.48 * float(np.median(np.abs(before - usual)))
    z = abs(latest - usual) / max(spread, np.sqrt(max(usual, latest)))
    size = abs(float(np.log2(latest / max(usual, 1))))
    state: CheckState = "alert" if size >= 1 and z >= 5 else "unsure" if size >= 0.75 else "ok"
    text = (
        f"There were {show_count(latest)} predictions in the last 7 days, against "
        f"{show_count(round(usual))} in a usual week."
    )
    return CheckResult("volume", "volume", "predictions", state, text, size, since=now - _WEEK)


def _show(span: timedelta) -> str:
    return f"{span / DAY:.1f} days" if span >= 2 * DAY else f"{span / DAY * 24:.1f} hours"
