"""Checks that the spec's sections suit its kind of source, and that its concepts exist."""

from collections.abc import Iterator

from riskops.core.documents import KeyPath
from riskops.core.errors import did_you_mean
from riskops.core.names import name_key
from riskops.spec.concepts import ConceptCatalogue
from riskops.spec.data import FlatData, TableData
from riskops.spec.outcome import CompetingColumns
from riskops.spec.root import Spec
from riskops.spec.variables import OF_VALUES, Aggregate

SpecFaults = Iterator[tuple[KeyPath, str]]

GIVEN = ("index_time", "age", "sex", "race", "ethnicity")
"""The variables that all records give."""
MAX_VARIABLES = 10_000
_WRITTEN = ("id", "subject", "outcome", "follow_up")


def fits_the_source(spec: Spec) -> SpecFaults:
    own = list(source_faults(spec))
    yield from own
    for name, site in spec.validation.external.items():
        path = ("validation", "external", name)
        if isinstance(site, TableData) != isinstance(spec.data, TableData):
            yield path, "A site must be a table if `data` is, and patient records if it is not."
            continue
        yield from ((path, fault[1]) for fault in source_faults(spec.at(site)) if fault not in own)
        index = spec.cohort.index
        if index and index.dates and not (site.cohort and site.cohort.index):
            yield path, "The index dates are of other patients. Give this site a `cohort.index`."
        for concept in getattr(site, "concepts", ()):
            if concept not in (known := ConceptCatalogue(spec.concepts).names):
                yield (*path, "concepts", concept), _no_concept(concept, known)


def source_faults(spec: Spec) -> SpecFaults:
    if isinstance(spec.data, TableData):
        for path in _needing_records(spec):
            yield path, "This needs patient records, such as `omop` or `meds`, not a table."
        return
    outcome, index = spec.outcome, spec.cohort.index
    if index is None:
        yield ("cohort",), "Records need `cohort.index`, such as `{event: visit, pick: first}`."
    elif index.cases and not outcome.after < -index.cases.offset <= outcome.window:
        yield ("cohort", "index", "cases"), "This puts each case's outcome outside the window."
    if outcome.follow_up:
        yield ("outcome", "follow_up"), "Records give the follow-up themselves. Remove this."
    if isinstance(outcome.competing, CompetingColumns):
        yield ("outcome", "competing"), "In records, this is a list of concepts, or `none`."
    if isinstance(spec.data, FlatData):
        if spec.data.observed_until is None:
            yield (
                ("data",),
                "`observed_until` is required: the date up to which everyone's records are "
                "complete, or `last_event` to end each patient's follow-up at their last record.",
            )
        elif spec.data.observed_until == "last_event" and not outcome.incomplete_follow_up:
            yield (
                ("outcome",),
                "Under `observed_until: last_event`, follow-up ends at the last record, so healthy "
                "patients with no visits appear lost to follow-up. Choose "
                "`incomplete_follow_up`: negative, weight, exclude or exclude_non_cases.",
            )
    catalogue = ConceptCatalogue(spec.concepts)
    unknown = [
        (path, _no_concept(name, catalogue.names))
        for path, names in _mentions(spec)
        for name in names
        if name not in catalogue.names
    ]
    yield from unknown or _conflicts(spec, catalogue)


def _no_concept(name: str, known: set[str]) -> str:
    return f"There is no concept `{name}`.{did_you_mean(name, known) or ' Add it to `concepts`.'}"


def _needing_records(spec: Spec) -> Iterator[KeyPath]:
    stated = {
        ("concepts",): spec.concepts,
        ("cohort", "index"): spec.cohort.index,
        ("cohort", "observed_before"): spec.cohort.observed_before,
        ("outcome", "until"): spec.outcome.until,
        ("outcome", "reported_by"): spec.outcome.reported_by,
        ("outcome", "competing"): isinstance(spec.outcome.competing, tuple),
    }
    yield from (path for path, value in stated.items() if value)
    yield from (("variables", n) for n, v in spec.variables.items() if isinstance(v, Aggregate))


def _mentions(spec: Spec) -> Iterator[tuple[KeyPath, tuple[str, ...]]]:
    outcome, index = spec.outcome, spec.cohort.index
    yield ("outcome", "event"), outcome.event
    yield ("outcome", "reported_by"), outcome.reported_by
    if isinstance(outcome.competing, tuple):
        yield ("outcome", "competing"), outcome.competing
    if outcome.until:
        yield ("outcome", "until"), outcome.until.event
    if index:
        yield ("cohort", "index", "event"), index.event or ()
        yield ("cohort", "index", "until"), index.until.event if index.until else ()
    for name, variable in spec.variables.items():
        if isinstance(variable, Aggregate):
            yield ("variables", name), (*variable.concepts, *(variable.since or ()))
    for name, concept in spec.concepts.items():
        for part in (concept, *concept.members.values()):
            if part.followed_by:
                yield ("concepts", name), part.followed_by.event


def _conflicts(spec: Spec, catalogue: ConceptCatalogue) -> SpecFaults:
    for owner in spec.concepts:
        for name in catalogue.flatten((owner,)):
            follower = catalogue[name].followed_by
            if follower and any(
                catalogue[n].followed_by for n in catalogue.flatten(follower.event)
            ):
                yield ("concepts", owner), "What follows cannot have a `followed_by` of its own."
    for owner, variable in spec.variables.items():
        if isinstance(variable, Aggregate) and variable.kind in OF_VALUES:
            for name in catalogue.flatten(variable.concepts):
                if catalogue[name].followed_by:
                    fault = f"`{name}` has `followed_by`, so it is two events and has no one value."
                    yield ("variables", owner), f"{fault} Use `any`, `count` or `days_since`."
    taken = dict.fromkeys((*GIVEN, *_WRITTEN), "riskops gives that column itself")
    for owner, variable in spec.variables.items():
        fanned = variable.fan_out(owner, catalogue) if isinstance(variable, Aggregate) else None
        for name in (part[0] for part in fanned) if fanned else [owner]:
            if len(taken) >= MAX_VARIABLES + len(GIVEN) + len(_WRITTEN):
                limit = f"The variables fan out past the limit of {MAX_VARIABLES:,}."
                yield ("variables", owner), f"{limit} For many codes, use `by_code`."
                return
            if reason := taken.get(name_key(name)):
                yield ("variables", owner), f"The name `{name}` is taken: {reason}. Rename it."
            taken[name_key(name)] = f"`{owner}` makes it"
