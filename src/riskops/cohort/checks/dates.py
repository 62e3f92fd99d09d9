"""Counting the dates that cannot be true, and ending follow-up where the records do."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from riskops.cohort.events.index_times import OLDEST, IndexTimes
from riskops.cohort.events.tagged import TaggedEvents
from riskops.cohort.events.values import Fault
from riskops.core.findings import Finding, FindingCode, RowFinding
from riskops.core.masking import SMALLEST_COUNT, show_count
from riskops.core.timestamps import DAY

_FIX = "Correct them; in a table of your own, you can list a placeholder under `missing`."
_WHAT = {
    Fault.IMPOSSIBLE_TIME: "have a placeholder for a date, such as 1900-01-01, or are dated "
    "before the patient's birth. They are not used.",
    Fault.IMPOSSIBLE_END: "end before they begin, or are stays that have been open for over a "
    "year. Their ends are not used.",
}


def check_dates(
    tagged: TaggedEvents, counts: Iterable[tuple[int, int, int, int]]
) -> Iterator[Finding]:
    """`counts` has the number of events for each tag, fault and entry of the dictionary."""
    codes = tagged.source.codes
    by_entry = {(fault, entry): events for _, fault, entry, events in counts if fault in _WHAT}
    faulty: Counter[tuple[int, str]] = Counter()
    for (fault, entry), events in by_entry.items():
        faulty[fault, codes[entry].table] += events
    read = set().union(*tagged.codes.values())
    for (fault, table), events in sorted(faulty.items()):
        total = sum(codes[entry].events for entry in read if codes[entry].table == table)
        where = f" in `{table}`" if table else ""
        message = f"{show_count(events)} events{where} {_WHAT[Fault(fault)]} {_FIX}"
        yield Finding.set_aside(FindingCode.IMPOSSIBLE_DATE, message, events, total)


def check_births(times: IndexTimes) -> Iterator[Finding]:
    if 0 < (ageless := times.table["birth"].null_count) < len(times):
        message = f"For {show_count(ageless)} rows no birth is on record, so `age` is missing."
        yield Finding.of(FindingCode.BIRTH_MISSING, message, ageless)
    if impossible := int(times.has_impossible_birth.sum()):
        message = (
            f"For {show_count(impossible)} rows the birth is a placeholder, after the index time "
            f"or over {OLDEST} years before it, so `age` is missing. Check the dates' century. "
            f"{_FIX}"
        )
        yield Finding.set_aside(FindingCode.IMPOSSIBLE_DATE, message, impossible, len(times))


def impossible_births(times: IndexTimes) -> Iterator[RowFinding]:
    if times.has_impossible_birth.any():
        message = "The date of birth is impossible, so `age` is missing"
        yield RowFinding(times.has_impossible_birth, FindingCode.IMPOSSIBLE_DATE, message)


def within_records(
    times: IndexTimes, anchors: TaggedEvents, window: int
) -> tuple[IndexTimes, list[Finding]]:
    """Observation that is said to outlast the whole source's records ends where they do."""
    source, calendar = anchors.source, anchors.source.calendar
    if not calendar.end:
        return times, []
    last_day, silence = calendar.end
    later, latest = source.db.run(
        f"""SELECT count(DISTINCT subject), max(time) // {DAY} FROM {anchors.sql}
        WHERE time // {DAY} > {last_day} AND time // {DAY} <= {calendar.today}"""
    )[0]
    if later >= SMALLEST_COUNT:  # An extract may hold nothing but outcomes after its index date.
        last_day, silence = latest, None
    credible = calendar.today if silence is None else min(last_day + silence, calendar.today)
    origins = times["origin"] // DAY  # A discharge is on record too, though it starts nothing.
    last_day = int(origins[origins <= credible].max(initial=last_day))
    end, stated = (last_day + 1) * DAY - 1, times["period_end"]
    is_late = stated >= (credible + 1) * DAY
    findings = []
    if cut := int((is_late & (times["t"] + window > end)).sum()):
        message = (
            f"For {show_count(cut)} rows observation is said to go on after all records stop. "
            "Follow-up ends where the records do."
        )
        findings.append(Finding.repaired(FindingCode.RECORDS_END_EARLY, message, cut))
    elif (
        calendar.end.max_silence is None
        and end + 31 * DAY < (source.common_end or end)
        and not is_late.any()
    ):
        message = (
            "The records stop more than a month before `observed_until`. They are too few to "
            "tell whether that is by chance, so the date is believed."
        )
        findings.append(Finding.of(FindingCode.RECORDS_END_EARLY, message))
    return times.with_column("period_end", np.where(is_late, end, stated)), findings
