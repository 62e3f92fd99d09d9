"""Checking events' numbers: their units, and results that give no number."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from riskops.cohort.events.index_times import IndexTimes
from riskops.cohort.events.plan import Tag
from riskops.cohort.events.tagging import TaggedEvents
from riskops.cohort.events.values import BOUNDED, IMPLAUSIBLE, WORDED, conversions, unit_key
from riskops.core.errors import DataError
from riskops.core.findings import Finding, FindingAction, FindingCode, RowFinding
from riskops.core.masking import show_count

_CODES = {IMPLAUSIBLE: FindingCode.IMPLAUSIBLE_VALUE, WORDED: FindingCode.RESULT_IN_WORDS}
_COUNTED_AS_MISSING = {
    IMPLAUSIBLE: "implausible values, which count as missing.",
    WORDED: "results in words, which count as missing. Give them numbers under `results`.",
}
_UNUSED = {IMPLAUSIBLE: "an implausible value", WORDED: "a result that is not a number"}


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


def check_values(tagged: TaggedEvents) -> list[Finding]:
    """Refuse results such as `>6` unless the spec says how to read them, and count lost ones."""
    tagger, findings = tagged.tagger, []
    tags = list(tagger.members)
    query = f"SELECT tag, fault, count(*) FROM {tagged.sql} WHERE fault IS NOT NULL GROUP BY ALL"
    for number, fault, events in sorted(tagged.source.db.run(query)) if tagger.valued else ():
        if not (name := _show(tagger.members[tags[number]])):
            continue  # These are copies of the events that followed.
        if fault == BOUNDED:
            raise DataError(
                f"{name} has results of the form `>#` or `<#`. Set its `bounded` to `limit` "
                "to read them as that number or to `missing`, or list them under `results`."
            )
        if len(tags[number]) == 1:
            message = f"{name} has {show_count(events)} {_COUNTED_AS_MISSING[fault]}"
            findings.append(Finding.of(_CODES[fault], message, events, FindingAction.SET_ASIDE))
    return findings


def unused_results(tagged: TaggedEvents, times: IndexTimes) -> Iterator[RowFinding]:
    """The rows in whose windows a result gave no number."""
    tagger, found = tagged.tagger, defaultdict(list)
    query = f"""SELECT tag, fault, row, min(t - time) FROM {tagged.sql}
        JOIN {times.relation} USING (subject)
        WHERE fault IS NOT NULL AND time <= t AND available_at <= t GROUP BY ALL"""
    tags = list(tagger.members)
    for number, fault, row, age in sorted(tagged.source.db.run(query)):
        name, *others = tags[number]
        if not others and tagger.members[tags[number]] and age <= tagger.lookback.get(name, age):
            found[name, fault].append(row)
    for (name, fault), rows in found.items():
        message = f"`{name}` has {_UNUSED[fault]}, which was not used"
        yield RowFinding(np.isin(np.arange(len(times)), rows), _CODES[fault], message)


def _show(tag: Tag) -> str:
    return " and ".join(f"`{name}`" for name in tag)
