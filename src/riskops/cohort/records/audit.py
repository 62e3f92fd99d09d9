"""Checking that the tagged events mean what the spec takes them to mean."""

from collections import defaultdict
from collections.abc import Iterator
from difflib import get_close_matches

import numpy as np
import pyarrow as pa

from riskops.cohort.records.taggers import LANDMARKS
from riskops.cohort.records.tagging import Tag, Tagged
from riskops.cohort.records.values import BOUNDED, IMPLAUSIBLE, WORDED, conversions, unit_key
from riskops.core.errors import DataError
from riskops.core.masking import is_small, show_count
from riskops.spec.comorbidities import COMORBIDITIES

_LOST = {
    IMPLAUSIBLE: "implausible values, which count as missing.",
    WORDED: "results in words, which count as missing. Give them numbers under `results`.",
}
_PASSED_OVER = {IMPLAUSIBLE: "an implausible value", WORDED: "a result that is not a number"}


def check_units(tagged: Tagged) -> dict[str, str]:
    """Refuse to pool units. Gives the one unit of each concept that states none."""
    tagger = tagged.tagger
    found: dict[str, dict[str, str]] = {}
    for tag, members in tagger.members.items():
        if len(members) == 1 and members[0] in tagger.valued:
            found[members[0]] = _units(tagged, tag)
    settled: dict[str, str] = {}
    for name, units in found.items():
        concept = tagger.concepts[name]
        strange = sorted(units[key] for key in units.keys() - conversions(concept).keys())
        if concept.unit and strange:
            raise DataError(
                f"`{name}` is in {concept.unit}, and has values in {', '.join(strange)}. Give a "
                "factor under `convert`, or leave them out with a `where` that tests `unit`."
            )
        if len(strange) > 1:
            raise DataError(
                f"`{name}` has values in several units: {', '.join(strange)}. "
                "State its `unit`, and a factor for each of the others under `convert`."
            )
        if strange:
            settled[name] = strange[0]
    for tag in (tag for tag, parts in tagger.reads.items() if "value" in parts):
        pooled = {tagger.concepts[name].unit or settled.get(name, "") for name in tag} - {""}
        if len(set(map(unit_key, pooled))) > 1:
            raise DataError(f"{_show(tag)} are in different units, so their values cannot pool.")
    return settled


def _units(tagged: Tagged, tag: Tag) -> dict[str, str]:
    entries = tagged.codes[tag]
    if "unit" in tagged.tagger.fields(tag[-1]):
        query = f"SELECT DISTINCT code_id FROM {tagged.of(tag)}"
        entries = [entry for (entry,) in tagged.records.db.run(query)]
    return {unit_key(unit): unit for i in entries if (unit := tagged.records.codes[i].unit)}


def check_values(tagged: Tagged) -> Iterator[str]:
    """Refuse results such as `>6` unless the spec says how to read them, and warn of lost ones."""
    tagger = tagged.tagger
    if not tagger.valued:
        return
    tags = list(tagger.members)
    query = f"SELECT tag, fault, count(*) FROM {tagger.table} WHERE fault IS NOT NULL GROUP BY ALL"
    for number, fault, events in sorted(tagged.records.db.run(query)):
        if not (name := _show(tagger.members[tags[number]])):
            continue  # These are copies of the events that followed.
        if fault == BOUNDED:
            raise DataError(
                f"{name} has results of the form `>#` or `<#`. Set its `bounded` to `limit` "
                "to read them as that number or to `missing`, or list them under `results`."
            )
        if len(tags[number]) == 1:
            yield f"{name} has {show_count(events)} {_LOST[fault]}"


def lost_values(tagged: Tagged, size: int) -> pa.Array:
    """For each row of `points`, a warning of any result in its windows that gave no number."""
    tagger, told = tagged.tagger, defaultdict(list)
    query = f"""SELECT row, tag, fault, min(t - time) FROM {tagged.sql} JOIN points USING (subject)
        WHERE fault IS NOT NULL AND time <= t AND known <= t GROUP BY ALL"""
    tags = list(tagger.members)
    for row, number, fault, age in sorted(tagged.records.db.run(query)) if tagger.valued else ():
        name, *others = tags[number]
        if not others and tagger.members[tags[number]] and age <= tagger.lookback.get(name, age):
            told[row].append(f"`{name}` has {_PASSED_OVER[fault]}, which was not used")
    warnings = np.full(size, None)
    warnings[list(told)] = ["; ".join(each) for each in told.values()]
    return pa.array(warnings, pa.string())


def check_matches(tagged: Tagged, needs_death: bool) -> Iterator[str]:
    """Warn of concepts that match nothing, and of events that have no patient or no time."""
    tagger = tagged.tagger
    query = f"""SELECT tag, count(*) FILTER (time IS NULL OR subject IS NULL) FROM {tagger.table}
        GROUP BY ALL"""
    untimed = dict(tagged.records.db.run(query))
    alone = {tag[0]: tagged.numbers[tag] for tag in tagger.reads if len(tag) == 1}
    built_in: dict[str, bool] = {}
    for name, number in alone.items():
        if untimed.get(number):
            events = show_count(untimed[number])
            yield f"`{name}` has {events} events without a patient or a time, all ignored."
        if (owner := name.split(".")[0]) in COMORBIDITIES:
            built_in[owner] = built_in.get(owner, False) or number in untimed
        elif number not in untimed and (name != "death" or needs_death):
            yield f"`{name}` matches no event.{_why_not(tagged, name)}"
    for owner in (owner for owner, matched in built_in.items() if not matched):
        yield f"`{owner}` matches no event. It reads codes such as ICD10CM/I50.9 and ICD9CM/428.0."


def _why_not(tagged: Tagged, name: str) -> str:
    concept = tagged.tagger.concepts[name]
    if tagged.codes[(name,)] or tagged.codes[("", name)]:
        if tagged.tagger.table == LANDMARKS:
            return " Its codes occur, but no event meets its other conditions."
        also = ", or not under its other conditions" if concept.where or concept.followed_by else ""
        return f" Its codes occur, but not where a row of the cohort could see them{also}."
    if concept.patterns in ((), ("*",)):
        return ""
    codes = {n for code in tagged.records.codes if not is_small(code.events) for n in code.names}
    pattern = concept.patterns[0].replace("*", "")
    # Comparing like lengths lets a short prefix find the long codes that it nearly starts.
    starts = {code[: len(pattern) + 2].casefold(): code for code in sorted(codes)}
    nearest = [starts[start] for start in get_close_matches(pattern.casefold(), starts, 3, 0.4)]
    return f" The nearest codes are {', '.join(nearest)}." if nearest else ""


def _show(tag: Tag) -> str:
    return " and ".join(f"`{name}`" for name in tag)
