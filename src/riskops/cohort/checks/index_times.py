"""Checking that the index times could be known without looking ahead."""

from collections.abc import Iterator

from riskops.cohort.events.index_times import IndexTimes
from riskops.core.findings import Finding, FindingCode
from riskops.core.masking import show_count
from riskops.spec.cohort import Index

_LOOKS_AHEAD = {
    "last": "The index is each patient's last event, which can be known only by looking ahead.",
    "random": "The index is drawn from all of each patient's events, which looks ahead.",
}
_CASE_CONTROL = (
    "This is a case-control design, which looks ahead: cases are indexed by their outcome, and "
    "controls by never having it. Its risks are not those of patients met in practice, and its "
    "discrimination is likely too high."
)


def check_index(index: Index, times: IndexTimes) -> Iterator[Finding]:
    if index.cases:
        yield Finding.of(FindingCode.CASE_CONTROL, _CASE_CONTROL)
    if index.rule in _LOOKS_AHEAD:
        message = f"{_LOOKS_AHEAD[index.rule]} Results may not hold for patients met in practice."
        yield Finding.of(FindingCode.INDEX_LOOKS_AHEAD, message)
    if early := int((times["available_at"] > times["t"]).sum()):
        yield Finding.of(
            FindingCode.INDEX_NOT_YET_KNOWN,
            f"For {show_count(early)} rows the index event was not yet known at the index time, so "
            "the design looks ahead. That is fair only for planned events, such as a booked scan.",
            early,
        )
