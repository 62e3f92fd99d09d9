"""Checking that the source holds what the variables are drawn from."""

from collections.abc import Iterator

import pyarrow.compute as pc

from riskops.cohort.events.facts import FactTable
from riskops.cohort.events.index_times import IndexTimes
from riskops.cohort.events.plan import EventsPlan
from riskops.core.findings import Finding, FindingCode
from riskops.core.masking import show_count
from riskops.core.timestamps import DAY


def absent_column(name: str) -> Finding:
    message = f"The data has no `{name}`, so it is missing for every row."
    return Finding.of(FindingCode.COLUMN_ABSENT, message)


def check_facts(plan: EventsPlan, facts: FactTable | None, times: IndexTimes) -> Iterator[Finding]:
    yield from (absent_column(c.name) for c in plan.facts if not (facts and facts.has(c)))
    if facts and len(times) and (share := facts.share_listed(times.subject)) < 0.5:
        message = f"The table of facts lists only {share:.0%} of the rows' patients. Check its ids."
        yield Finding.of(FindingCode.TABLE_UNLINKED, message)


def check_births(times: IndexTimes) -> Iterator[Finding]:
    if 0 < (ageless := times.table["birth"].null_count) < len(times):
        message = f"For {show_count(ageless)} rows no birth is on record, so `age` is missing."
        yield Finding.of(FindingCode.BIRTH_MISSING, message, ageless)
    # A birth known only by its year is put in July, so a newborn's may follow the index time.
    ahead = pc.subtract(times.table["birth"], times.table["t"])
    if unborn := pc.sum(pc.greater(ahead, 366 * DAY)).as_py():
        yield Finding.of(
            FindingCode.IMPOSSIBLE_DATE,
            f"For {show_count(unborn)} rows the birth is after the index time, so `age` is "
            "negative. Check the century of the dates of birth.",
            unborn,
        )


def check_code_families(plan: EventsPlan) -> Iterator[Finding]:
    for name in (family.measure.name for family in plan.by_code if not family.labels):
        message = f"`{name}` has no code that 11 patients share, so it is empty."
        yield Finding.of(FindingCode.NO_COMMON_CODE, message)
