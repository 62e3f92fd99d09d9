"""The cohort of a source of patient records."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from riskops.cohort.attrition import Attrition, Exclusion
from riskops.cohort.checks.cells import mixed_units
from riskops.cohort.checks.concepts import check_matches
from riskops.cohort.checks.dates import check_births, within_records
from riskops.cohort.checks.feeds import Feeds
from riskops.cohort.checks.index_times import check_index
from riskops.cohort.checks.loads import check_coverage, check_loaded_twice
from riskops.cohort.checks.source import check_code_families, check_diagnosis_codes, check_facts
from riskops.cohort.dataset import DataMark, Dataset
from riskops.cohort.events.by_code import CodeCounter
from riskops.cohort.events.compiler import EventsCompiler
from riskops.cohort.events.executor import CheckedEvents, Executor
from riskops.cohort.events.facts import FactTable
from riskops.cohort.events.index_times import IndexTimes
from riskops.cohort.events.plan import EventsPlan
from riskops.cohort.events.repairs import has_lookalikes
from riskops.cohort.holdout import split_holdout
from riskops.cohort.plan import Feature
from riskops.core.arrays import Ints
from riskops.core.durations import format_duration
from riskops.core.errors import SpecError
from riskops.core.findings import Finding, FindingCode
from riskops.core.settings import Settings
from riskops.core.timestamps import DAY, micros
from riskops.sources.adapters import open_source
from riskops.sources.events import SourceProfile
from riskops.sources.time_zones import check_time_zones, time_rule
from riskops.spec import Spec
from riskops.spec.data import RecordsData
from riskops.spec.records_checks import source_faults


def events_dataset(spec: Spec, settings: Settings, trained: EventsPlan | None = None) -> Dataset:
    """With `trained`, the variables are those of that model."""
    data = spec.data
    assert isinstance(data, RecordsData)
    if problems := [spec.problem(path, message) for path, message in source_faults(spec)]:
        raise SpecError(problems)
    facts = FactTable(data.facts, settings, data.time_zone) if data.facts else None
    with open_source(data, settings) as source:
        compiler = EventsCompiler(spec, source, settings, facts, trained)
        draft, findings = compiler.draft, compiler.findings
        executor = Executor(draft, settings, facts, learns=True)
        anchors = executor.anchor_events(source, compiler.outcome.reads)
        findings += [*anchors.findings, *check_matches(anchors.tagged, "death" in draft.outcome)]
        times = executor.index_times(anchors, by_outcome=True)
        window = micros(spec.outcome.window)
        times, cut_short = within_records(times, anchors.tagged, window)
        findings += [*cut_short, *check_births(times)]
        events = executor.variable_events(source, times)
        told = {each.code for each in findings} & {FindingCode.OVERLAPPING_STAYS}
        findings += [each for each in events.findings if each.code not in told]
        findings += check_matches(events.tagged, needs_death=True)

        findings += [*check_coverage(events.tagged, times), *check_loaded_twice(events.tagged)]

        attrition = _apply_criteria(executor, events, times)
        times = times.take(attrition.narrow())
        outcomes, parts = compiler.outcome.read(anchors.tagged, times, attrition, findings)
        kept = attrition.narrow()
        times = times.take(kept)
        if draft.by_code and not trained:
            development = split_holdout(spec, times.patients, times.index_time)[0]
            seen = times.take(np.flatnonzero(development))
            families = (CodeCounter(family).choose(events.tagged, seen) for family in draft.by_code)
            draft = draft.changed(by_code=tuple(families))
            executor = replace(executor, plan=draft)
        rows = executor.rows(replace(events, findings=[]), times)

        rule = time_rule(source.time_forms, data.time_zone)
        plan = trained
        if plan is None:
            plan = compiler.for_scoring(draft, anchors.concepts | events.concepts)
            profile = source.profile(dated_index=bool(((times["t"] + 1) % DAY == 0).all()))
            profile = profile.changed(has_lookalikes=has_lookalikes(events.tagged))
            profile = Executor(plan, settings).feeds(source).remembered_in(profile)
            plan = plan.changed(profile=profile, times=rule)
        coded = tuple(variable for family in draft.by_code for variable in family.variables)
        if (matrix := rows.sparse) is not None:
            rows = replace(rows, sparse=plan.sparse_features(coded, matrix))
        findings += [
            *check_time_zones(source.time_forms, rule),
            *source.findings,
            *_check_feeds(anchors, times["t"] + window, trained),
            *_check_feeds(events, times["t"], trained),
            *check_diagnosis_codes(draft, source),
            *check_index(draft.index, times),
            *check_facts(draft, facts, times),
            *mixed_units(rows.values, _single_results(draft)),
            *check_code_families(draft),
        ]
        marks: dict[DataMark, object] = {
            "synthetic_data": source.is_synthetic,
            "uncorrected_sampling": draft.index.cases,
        }
        return Dataset(
            plan=plan,
            rows=rows,
            outcomes=outcomes[kept],
            attrition=tuple(attrition.steps),
            variables=rows.values.select(list(compiler.kinds)),
            parts={name: part[kept] for name, part in parts.items()},
            queries=tuple(filter(None, [*source.db.queries, draft.program.sql])),
            findings=tuple(dict.fromkeys(findings)),
            marks=tuple(mark for mark, applies in marks.items() if applies),
            coded=None if matrix is None else (coded, matrix),
        )


def _single_results(plan: EventsPlan) -> list[Feature]:
    """The variables that are one measurement's value."""
    single = (m for m in plan.measures if m.aggregate in ("first", "last", "min", "max"))
    return [Feature(name=measure.name, kind=measure.kind) for measure in single]


def _check_feeds(
    events: CheckedEvents, needed_until: Ints, trained: EventsPlan | None
) -> Iterator[Finding]:
    """A table that stops before the others makes it seem that nothing happened."""
    source = events.tagged.source
    if end := source.calendar.end:
        feeds = Feeds(
            source, [events.tagged.tagger], of_outcomes=not events.tagged.is_near_index_times
        )
        days = np.minimum(needed_until // DAY, end.last_day)
        yield from feeds.check_current(days, trained.profile if trained else SourceProfile())


def _apply_criteria(executor: Executor, events: CheckedEvents, times: IndexTimes) -> Attrition:
    plan = executor.plan
    rule = plan.index.rule
    attrition = Attrition(
        f"index times ({'every' if rule == 'first_eligible' else rule})", len(times)
    )
    exclusions = executor.exclusions(times)
    exclusions[Exclusion.NOT_OBSERVED] |= times["period_end"] < times["t"]
    for reason, fails in exclusions.items():
        attrition.remove_if_any(reason, fails, format_duration(plan.observed_before))
    if plan.criteria:
        attrition.apply(plan.criteria, executor.criteria_values(events, times))
    if rule == "first_eligible":
        attrition.remove(Exclusion.NOT_FIRST_ELIGIBLE, ~times.first_of_each(attrition.kept))
    return attrition
