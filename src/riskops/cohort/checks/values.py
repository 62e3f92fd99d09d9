"""Checking events' numbers: their units, and results that give no number."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from riskops.cohort.checks.dates import check_dates
from riskops.cohort.checks.placeholders import EXTREMES, UNLEARNT, Bounds, bounds_from
from riskops.cohort.events.index_times import IndexTimes
from riskops.cohort.events.plan import Tag
from riskops.cohort.events.tagged import TaggedEvents
from riskops.cohort.events.values import Fault, conversions, unit_key
from riskops.core.errors import DataError
from riskops.core.findings import Finding, FindingAction, FindingCode, RowFinding
from riskops.core.masking import show_count

_OF_VALUES = {
    Fault.IMPLAUSIBLE: (
        FindingCode.IMPLAUSIBLE_VALUE,
        FindingAction.SET_ASIDE,
        "implausible values, which count as missing.",
    ),
    Fault.WORDED: (
        FindingCode.RESULT_IN_WORDS,
        FindingAction.SET_ASIDE,
        "results in words, which count as missing. Give them numbers under `results`.",
    ),
    Fault.PLACEHOLDER: (
        FindingCode.PLACEHOLDER_VALUE,
        FindingAction.REPAIRED,
        "runs of nines far outside its other values, which count as missing.",
    ),
}
_UNUSED = {
    Fault.IMPLAUSIBLE: "an implausible value",
    Fault.WORDED: "a result that is not a number",
    Fault.PLACEHOLDER: "a run of nines in place of a value",
    Fault.IMPOSSIBLE_END: "an end that is before its start or over a year overdue",
    Fault.IMPOSSIBLE_TIME: "an event with an impossible date",
}


def check_units(tagged: TaggedEvents) -> dict[str, str]:
    """Refuse to pool units. Gives the one unit of each concept that states none."""
    tagger = tagged.tagger
    found: dict[str, dict[str, str]] = {}
    for tag, members in tagger.members.items():
        if len(members) == 1 and members[0] in tagger.valued:
            found[members[0]] = _units(tagged, tag)
    inferred: dict[str, str] = {}
    for name, units in found.items():
        concept = tagger.concepts[name]
        unknown = sorted(units[key] for key in units.keys() - conversions(concept).keys())
        if concept.unit and unknown:
            raise DataError(
                f"`{name}` is in {concept.unit}, and has values in {', '.join(unknown)}. Give a "
                "factor under `convert`, or leave them out with a `where` that tests `unit`."
            )
        if len(unknown) > 1:
            raise DataError(
                f"`{name}` has values in several units: {', '.join(unknown)}. "
                "State its `unit`, and a factor for each of the others under `convert`."
            )
        if unknown:
            inferred[name] = unknown[0]
    for tag in (tag for tag, parts in tagger.reads.items() if "value" in parts):
        pooled = {tagger.concepts[name].unit or inferred.get(name, "") for name in tag} - {""}
        if len(set(map(unit_key, pooled))) > 1:
            raise DataError(f"{_show(tag)} are in different units, so their values cannot pool.")
    return inferred


def _units(tagged: TaggedEvents, tag: Tag) -> dict[str, str]:
    entries = tagged.codes[tag]
    if "unit" in tagged.tagger.fields(tag[-1]):
        query = f"SELECT DISTINCT code_id FROM {tagged.of(tag)}"
        entries = [entry for (entry,) in tagged.source.db.run(query)]
    return {unit_key(unit): unit for i in entries if (unit := tagged.source.codes[i].unit)}


def usual_bounds(tagged: TaggedEvents, concepts: Iterable[str]) -> tuple[dict[str, Bounds], bool]:
    """From events in which no run of nines has a value: the bounds, and whether there was one."""
    own = {tagged.numbers[tag]: m[0] for tag, m in tagged.tagger.members.items() if len(m) == 1}
    query = f"""SELECT tag, min(value, {EXTREMES}), max(value, {EXTREMES}), count(value),
        bool_or(fault = {Fault.PLACEHOLDER}) FROM {tagged.sql} GROUP BY tag"""
    bounds, has_nines = dict.fromkeys(concepts, UNLEARNT), False
    for tag, lowest, highest, count, nines in tagged.source.db.run(query):
        if own.get(tag) in bounds:
            bounds[own[tag]] = bounds_from(lowest, highest, count)
            has_nines |= bool(nines)
    return bounds, has_nines


def check_faults(tagged: TaggedEvents) -> list[Finding]:
    """Refuse results such as `>6` unless the spec says how to read them, and count the rest."""
    tagger, findings = tagged.tagger, []
    tags = list(tagger.members)
    query = f"""SELECT tag, fault, code_id, count(*) FROM {tagged.sql} WHERE fault IS NOT NULL
        GROUP BY ALL"""
    counts = sorted(tagged.source.db.run(query))
    by_concept: Counter[tuple[str, Fault]] = Counter()
    for number, fault, _, events in counts:
        name = _show(tagger.members[tags[number]])
        if fault == Fault.BOUNDED:
            raise DataError(
                f"{name} has results of the form `>#` or `<#`. Set its `bounded` to `limit` "
                "to read them as that number or to `missing`, or list them under `results`."
            )
        if fault in _OF_VALUES and len(tagger.members[tags[number]]) == 1:
            by_concept[name, fault] += events
    for (name, fault), events in by_concept.items():
        code, action, what = _OF_VALUES[fault]
        findings.append(Finding.of(code, f"{name} has {show_count(events)} {what}", events, action))
    return [*findings, *check_dates(tagged, counts)]


def unused_results(tagged: TaggedEvents, times: IndexTimes) -> Iterator[RowFinding]:
    """The rows in whose windows an event gave no number, no end or no time."""
    tagger, found = tagged.tagger, defaultdict(set)
    query = f"""SELECT tag, fault, row, coalesce(min(t - time), 0) FROM {tagged.sql}
        JOIN {times.relation} USING (subject)
        WHERE fault IS NOT NULL AND (time IS NULL OR time <= t AND available_at <= t)
        GROUP BY ALL"""
    tags = list(tagger.members)
    for number, fault, row, age in sorted(tagged.source.db.run(query)):
        names = tagger.members[tags[number]]
        is_told_here = len(names) == 1 or (names and fault not in _OF_VALUES)
        if is_told_here and age <= tagger.lookback.get(names[0], age):
            found[_show(names), fault].add(row)
    for (name, fault), rows in found.items():
        code = _OF_VALUES[fault][0] if fault in _OF_VALUES else FindingCode.IMPOSSIBLE_DATE
        message = f"{name} has {_UNUSED[fault]}, which was not used"
        yield RowFinding(np.isin(np.arange(len(times)), list(rows)), code, message)


def _show(tag: Tag) -> str:
    return " and ".join(f"`{name}`" for name in tag)
