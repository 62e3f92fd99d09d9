"""Checking that outcomes were watched for as long as the window says."""

from collections.abc import Iterator
from datetime import UTC, datetime

import numpy as np
from scipy.special import bdtr

from riskops.cohort.dataset import Dataset
from riskops.core.findings import BlockedError, Finding, FindingAction, FindingCode
from riskops.core.masking import show_count
from riskops.spec import Spec
from riskops.spec.data import TableData

MAX_UNEXPLAINED = 0.05
"""The share of rows whose outcome may be unknown, or assumed, without a stated reason."""

_SPOIL_VALIDATION = FindingCode.SHORT_FOLLOW_UP, FindingCode.OPEN_WINDOWS, FindingCode.OUTCOME_BLANK
_SETTLE = "State the last day with complete outcomes as `data.observed_until`."


def mostly_censored(spec: Spec, dataset: Dataset) -> Iterator[Finding]:
    count = int(dataset.outcomes.censored.sum())
    is_settled = spec.outcome.competing or spec.outcome.incomplete_follow_up
    if count > len(dataset) / 2 and not is_settled:
        yield Finding.blocking(
            FindingCode.MOSTLY_CENSORED,
            f"{count / len(dataset):.0%} of the rows end before the window does, and are taken to "
            "stay at risk out of sight. If what ends them rules the outcome out, as discharge "
            "does for death in hospital, the risks are far too high: state `outcome.competing`. "
            "If they were only lost from view, state `outcome.incomplete_follow_up: weight`.",
            count,
        )


def open_windows(spec: Spec, dataset: Dataset) -> Iterator[Finding]:
    """In a table without follow-up times, a window that the export cut short is a non-event."""
    data, outcome = spec.data, spec.outcome
    if not isinstance(data, TableData) or not (data.time and len(dataset)):
        return
    if data.observed_until or outcome.follow_up or outcome.during_stay:
        return
    times, window = dataset.rows.index_time.to_numpy(zero_copy_only=False), outcome.window
    now = np.datetime64(datetime.now(UTC).replace(tzinfo=None))
    is_shifted = (times > now + np.timedelta64(366, "D")).mean() > 0.5
    if not is_shifted and (count := int((times + np.timedelta64(window) > now).sum())):
        message = f"For {show_count(count)} rows the window is still open today. {_SETTLE}"
        yield Finding.blocking(FindingCode.OPEN_WINDOWS, message, count)
        return
    event, ordered = dataset.outcomes.event, np.sort(times)
    for span in (window, window / 4):
        late = times > max(ordered[-1] - np.timedelta64(span), ordered[(len(times) - 1) // 2])
        if not late.any():
            continue
        rate, before = event[late].mean(), event[~late].mean()
        if rate < 0.8 * before and bdtr(event[late].sum(), event.sum(), late.mean()) < 0.001:
            yield Finding.blocking(
                FindingCode.OPEN_WINDOWS,
                "The event rate falls away over the last index times, as it does when the export "
                f"cut their windows short, and those rows count as non-events. {_SETTLE}",
                int(late.sum()),
            )
            return


def with_biased_rule_blocking(spec: Spec, dataset: Dataset) -> tuple[Finding, ...]:
    """The findings. A rule that drops or clears many censored rows needs a reason."""
    if getattr(spec.data, "observed_until", None) == "last_event":
        return dataset.findings
    has_left = spec.outcome.incomplete_follow_up != "negative"
    return tuple(
        each.changed(action=FindingAction.BLOCKING)
        if each.code == FindingCode.INCOMPLETE_FOLLOW_UP
        and each.count
        and each.count > MAX_UNEXPLAINED * (len(dataset) + has_left * each.count)
        else each
        for each in dataset.findings
    )


def require_observed_site(spec: Spec, dataset: Dataset) -> None:
    """Raises BlockedError where a right model would look wrong for want of outcomes."""
    found = (*dataset.findings, *open_windows(spec, dataset))
    if unfit := [f for f in found if f.code in _SPOIL_VALIDATION and f.code not in spec.accept]:
        raise BlockedError(each.changed(action=FindingAction.BLOCKING) for each in unfit)
