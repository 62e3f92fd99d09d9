"""Running a plan on a source of events. Training, batches, look-ups and requests all come here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskops.cohort.attrition import Exclusion
from riskops.cohort.checks.values import check_units, check_values, unused_results
from riskops.cohort.dataset import Rows
from riskops.cohort.events.aggregates import Aggregator
from riskops.cohort.events.by_code import CodeCounter, count_all
from riskops.cohort.events.facts import FactTable
from riskops.cohort.events.index_times import IndexTimes, find_index_times
from riskops.cohort.events.plan import EventsPlan
from riskops.cohort.events.taggers import TagColumn, anchor_tagger, index_reads, variable_tagger
from riskops.cohort.events.tagging import TaggedEvents, Tagger
from riskops.cohort.plan import Membership
from riskops.core.arrays import Bools
from riskops.core.durations import format_duration
from riskops.core.findings import Finding
from riskops.core.settings import Settings
from riskops.core.timestamps import micros
from riskops.sources.events import EventSource
from riskops.sources.tables.columns import ARROW_TYPES
from riskops.spec.data import Availability


@dataclass(frozen=True)
class CheckedEvents:
    tagged: TaggedEvents
    units: dict[str, str]
    """The one unit of each concept that states none."""
    findings: list[Finding]


@dataclass(frozen=True)
class Executor:
    """It holds what is worked out from the plan alone, so one can serve any number of sources."""

    plan: EventsPlan
    settings: Settings
    facts: FactTable | None = None
    checks_every_concept: bool = False
    """Whether to tag each concept on its own too, to see whether it matches."""

    def anchor_events(self, source: EventSource, more: Sequence[TagColumn] = ()) -> CheckedEvents:
        """The events that place index times, deaths, and `more`."""
        reads = [*index_reads(self.plan.index, self.plan.outcome), *more]
        return self._checked(anchor_tagger(self.plan.concepts, reads, self._availability), source)

    def deaths(self, source: EventSource) -> TaggedEvents:
        return anchor_tagger(self.plan.concepts, (), self._availability).tag(source)

    def index_times(self, anchors: CheckedEvents, by_outcome: bool) -> IndexTimes:
        return find_index_times(anchors.tagged, self.plan, self.settings, by_outcome)

    def variable_events(self, source: EventSource, times: IndexTimes | None) -> CheckedEvents:
        """The events that the variables read: with `times`, only those that they could see."""
        return self._checked(self.tagger, source, None if times is None else times.relation)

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
        tagger = tagger.with_every_concept() if self.checks_every_concept else tagger
        tagged = tagger.tag(source, near)
        return CheckedEvents(tagged, check_units(tagged), check_values(tagged))

    def _inputs(
        self, events: CheckedEvents, times: IndexTimes, aggregator: Aggregator
    ) -> dict[str, pa.Array]:
        columns = self.plan.facts
        facts = {c.name: pa.nulls(len(times), ARROW_TYPES[c.kind]) for c in columns}
        facts |= self.facts.of(times.subject, columns) if self.facts else {}
        return times.given | facts | aggregator.run(events.tagged, times)
