"""Running a plan on a source of events. Training, batches, look-ups and requests all come here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskops.cohort.attrition import Exclusion
from riskops.cohort.checks.dates import impossible_births
from riskops.cohort.checks.feeds import Feeds
from riskops.cohort.checks.values import check_faults, check_units, unused_results, usual_bounds
from riskops.cohort.dataset import Rows
from riskops.cohort.events.aggregates import Aggregator
from riskops.cohort.events.by_code import CodeCounter, count_all
from riskops.cohort.events.facts import FactTable
from riskops.cohort.events.followed import with_followed
from riskops.cohort.events.index_times import IndexTimes, find_index_times
from riskops.cohort.events.plan import CodeSet, EventsPlan
from riskops.cohort.events.repairs import with_stays_joined, without_refuted_deaths, without_repeats
from riskops.cohort.events.tagged import TaggedEvents
from riskops.cohort.events.tagger import Tagger
from riskops.cohort.events.taggers import TagColumn, anchor_tagger, index_reads, variable_tagger
from riskops.cohort.events.tagging import tag_events
from riskops.cohort.plan import Membership
from riskops.core.arrays import Bools
from riskops.core.durations import format_duration
from riskops.core.findings import Finding
from riskops.core.settings import Settings
from riskops.core.timestamps import micros
from riskops.sources.events import EventSource
from riskops.sources.tables.columns import ARROW_TYPES
from riskops.spec.data import Availability

_NO_VALUE_IS_USUAL = (1.0, 0.0)


@dataclass(frozen=True)
class CheckedEvents:
    tagged: TaggedEvents
    concepts: dict[str, CodeSet]
    """Those whose numbers are read, with their one unit and the bounds of their usual values."""
    findings: list[Finding]


@dataclass(frozen=True)
class Executor:
    """It holds what is worked out from the plan alone, so one can serve any number of sources."""

    plan: EventsPlan
    settings: Settings
    facts: FactTable | None = None
    learns: bool = False
    """Whether to see if each concept matches, and to learn what values are usual for it."""

    def anchor_events(self, source: EventSource, more: Sequence[TagColumn] = ()) -> CheckedEvents:
        """The events that place index times, deaths, and `more`."""
        reads = [*index_reads(self.plan.index, self.plan.outcome), *more]
        events = self._checked(anchor_tagger(self.plan.concepts, reads, self._availability), source)
        tagged, findings = without_refuted_deaths(events.tagged, self.plan.index.event)
        return replace(events, tagged=tagged, findings=events.findings + findings)

    def feeds(self, source: EventSource) -> Feeds:
        """What scoring reads: the index events and the variables'."""
        reads = index_reads(self.plan.index.changed(every=None, cases=None), ())
        return Feeds(source, [anchor_tagger(self.plan.concepts, reads, None), self.tagger])

    def index_times(self, anchors: CheckedEvents, by_outcome: bool) -> IndexTimes:
        return find_index_times(anchors.tagged, self.plan, self.settings, by_outcome)

    def variable_events(self, source: EventSource, times: IndexTimes) -> CheckedEvents:
        """The events that the variables could see from those index times."""
        return self._checked(self.tagger, source, times.reach)

    def criteria_values(self, events: CheckedEvents, times: IndexTimes) -> pa.Table:
        """The criteria, from only the variables that they read."""
        columns = [criterion.column for criterion in self.plan.criteria]
        needed = self.plan.program.inputs(columns)
        aggregator = Aggregator([each for each in self.plan.measures if each.name in needed])
        return self.plan.program.only(columns).run(
            pa.table(self._inputs(events, times, aggregator))
        )

    def exclusions(self, times: IndexTimes) -> dict[Exclusion, Bools]:
        """riskops's own reasons for which a row is outside the cohort."""
        observed = times["t"] - times["period_start"]
        reasons = {
            Exclusion.NOT_OBSERVED: observed < 0,
            Exclusion.DEAD: times["death"] <= times["t"],
        }
        if self.plan.observed_before:
            reasons[Exclusion.SHORT_HISTORY] = observed < micros(self.plan.observed_before)
        return reasons

    def eligible(self, events: CheckedEvents, times: IndexTimes) -> Bools:
        values = self.criteria_values(events, times)
        criteria = (criterion.evaluate(values)[0] for criterion in self.plan.criteria)
        return np.asarray(~np.any([*self.exclusions(times).values(), *criteria], axis=0))

    def rows(
        self,
        events: CheckedEvents,
        times: IndexTimes,
        stated: Mapping[str, pa.Array] = {},
        absent: Mapping[str, Bools] = {},
    ) -> Rows:
        """A request gives its facts as `stated`, and marks the inputs that it left `absent`."""
        inputs = self._inputs(events, times, self._aggregator) | dict(stated)
        values, member = self.plan.derive(pa.table(inputs), absent)
        for reason, fails in reversed(self.exclusions(times).items()):
            if fails.any():
                label = reason.label(format_duration(self.plan.observed_before))
                member = Membership(
                    pc.if_else(fails, label, member.reason),
                    pc.if_else(fails, False, member.in_cohort),
                )
        sparse = count_all(self._counters, events.tagged, times)
        findings = tuple(unused_results(events.tagged, times)) if events.findings else ()
        findings += tuple(impossible_births(times))
        return Rows(times.id, times.subject, times.index_time, values, member, sparse, findings)

    @cached_property
    def tagger(self) -> Tagger:
        """Of the variables' events."""
        return variable_tagger(self.plan.concepts, self.plan.all_measures, self._availability)

    @property
    def _availability(self) -> Availability | None:
        return self.plan.records.known

    @cached_property
    def _aggregator(self) -> Aggregator:
        return Aggregator(self.plan.measures)

    @cached_property
    def _counters(self) -> list[CodeCounter]:
        return [CodeCounter(family) for family in self.plan.by_code if family.labels]

    def _checked(
        self, tagger: Tagger, source: EventSource, near: str | None = None
    ) -> CheckedEvents:
        """The one stage through which the events of every source and request pass."""
        tagged = (
            _learning(tagger, source, near) if self.learns else tag_events(tagger, source, near)
        )
        units, findings = check_units(tagged), check_faults(tagged)
        for repair in (without_repeats, with_stays_joined):
            tagged, found = repair(tagged)
            findings += found
        concepts = {
            name: concept.changed(unit=units[name]) if name in units else concept
            for name, concept in tagged.tagger.concepts.items()
            if self.learns and name in tagger.valued
        }
        return CheckedEvents(with_followed(tagged), concepts, findings)

    def _inputs(
        self, events: CheckedEvents, times: IndexTimes, aggregator: Aggregator
    ) -> dict[str, pa.Array]:
        columns = self.plan.facts
        facts = {c.name: pa.nulls(len(times), ARROW_TYPES[c.kind]) for c in columns}
        facts |= self.facts.of(times.subject, columns) if self.facts else {}
        return times.given | facts | aggregator.run(events.tagged, times)


def _learning(tagger: Tagger, source: EventSource, near: str | None) -> TaggedEvents:
    """Runs of nines are first all taken for placeholders, to see what the other values are."""
    tagger = tagger.with_every_concept()
    unlearnt = [name for name in tagger.valued if tagger.concepts[name].usual is None]
    tagged = tag_events(
        tagger.with_usual(dict.fromkeys(unlearnt, _NO_VALUE_IS_USUAL)), source, near
    )
    bounds, has_nines = usual_bounds(tagged, unlearnt) if unlearnt else ({}, False)
    tagger = tagger.with_usual(bounds)
    return tag_events(tagger, source, near) if has_nines else replace(tagged, tagger=tagger)
