"""Checking that each concept finds events."""

from collections.abc import Iterator
from difflib import get_close_matches

from riskops.cohort.events.tagged import TaggedEvents
from riskops.cohort.events.values import Fault
from riskops.core.findings import Finding, FindingCode
from riskops.core.masking import is_small, show_count
from riskops.core.sql import among
from riskops.core.timestamps import FOREVER
from riskops.spec.comorbidities import COMORBIDITIES


def check_matches(tagged: TaggedEvents, needs_death: bool) -> Iterator[Finding]:
    """Concepts that match nothing, and events that have no patient or no time."""
    tagger = tagged.tagger
    # In MEDS a code may have no time at all, but one that mostly has a time has lost it.
    query = f"""SELECT tag, count(*) FILTER ((time IS NULL OR subject IS NULL)
        AND fault IS DISTINCT FROM {Fault.IMPOSSIBLE_TIME}) + CASE WHEN {_is_named_sql(tagged)}
        AND max(time) > {-FOREVER} THEN count(*) FILTER (time = {-FOREVER}) ELSE 0 END
        FROM {tagged.sql} GROUP BY tag"""
    untimed = dict(tagged.source.db.run(query))
    alone = {tag[0]: tagged.numbers[tag] for tag in tagger.reads if len(tag) == 1}
    built_in: dict[str, bool] = {}
    for name, number in alone.items():
        if events := untimed.get(number):
            yield Finding.set_aside(
                FindingCode.EVENT_WITHOUT_TIME,
                f"`{name}` has {show_count(events)} events without a patient or a time, "
                "all ignored.",
                events,
                sum(tagged.source.codes[entry].events for entry in tagged.codes[(name,)]),
            )
        if (owner := name.split(".")[0]) in COMORBIDITIES:
            built_in[owner] = built_in.get(owner, False) or number in untimed
        elif number not in untimed and (name != "death" or needs_death):
            is_variable = tagged.is_near_index_times and tagged.codes[(name,)]
            what = "gives no variable an event" if is_variable else "matches no event"
            yield _unmatched(name, _why_not(tagged, name), _may_be_misspelt(tagged, name), what)
    for owner in (owner for owner, matched in built_in.items() if not matched):
        occurs = any(tagged.codes[(name,)] for name in alone if name.startswith(f"{owner}."))
        yield _unmatched(
            owner, " It reads codes such as ICD10CM/I50.9 and ICD9CM/428.0.", not occurs
        )


def _is_named_sql(tagged: TaggedEvents) -> str:
    """A test for the tags that need times: not those of variables that take a whole domain."""
    concepts, is_variable = tagged.tagger.concepts, tagged.is_near_index_times
    broad = (n for t, n in tagged.numbers.items() if concepts[t[-1]].patterns == ("*",))
    return f"NOT {among('tag', broad if is_variable else ())}"


def _unmatched(name: str, why: str, blocks: bool, what: str = "matches no event") -> Finding:
    make = Finding.blocking if blocks else Finding.of
    return make(FindingCode.CONCEPT_UNMATCHED, f"`{name}` {what}.{why}")


def _may_be_misspelt(tagged: TaggedEvents, name: str) -> bool:
    """False where its codes occur, or are real ones that these patients happen not to have."""
    concept = tagged.tagger.concepts[name]
    if name == "death" or tagged.codes[(name,)] or tagged.codes[("", name)]:
        return False
    return not tagged.source.has_in_vocabulary(concept.patterns)


def _why_not(tagged: TaggedEvents, name: str) -> str:
    concept = tagged.tagger.concepts[name]
    if tagged.codes[(name,)] or tagged.codes[("", name)]:
        if not tagged.is_near_index_times:
            return " Its codes occur, but no event meets its other conditions."
        also = ", or not under its other conditions" if concept.where or concept.followed_by else ""
        return f" Its codes occur, but not where a row of the cohort could see them{also}."
    if concept.patterns in ((), ("*",)):
        return ""
    codes = {n for code in tagged.source.codes if not is_small(code.events) for n in code.names}
    pattern = concept.patterns[0].replace("*", "")
    # Comparing like lengths lets a short prefix find the long codes that it nearly starts.
    starts = {code[: len(pattern) + 2].casefold(): code for code in sorted(codes)}
    nearest = [starts[start] for start in get_close_matches(pattern.casefold(), starts, 3, 0.4)]
    return f" The nearest codes are {', '.join(nearest)}." if nearest else ""
