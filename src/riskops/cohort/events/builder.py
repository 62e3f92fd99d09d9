"""Rows from patient records, in a source or in a request."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskops.cohort.builder import RowBuilder
from riskops.cohort.checks.feeds import seems_current
from riskops.cohort.checks.loads import check_coverage
from riskops.cohort.dataset import Dataset, Rows
from riskops.cohort.events.dataset import events_dataset
from riskops.cohort.events.executor import Executor
from riskops.cohort.events.facts import FactTable
from riskops.cohort.events.index_times import locate
from riskops.cohort.events.plan import EventsPlan
from riskops.cohort.events.request_schema import request_example, request_schema
from riskops.cohort.events.requests import MAX_PATIENTS, EventRequests
from riskops.cohort.events.soundness import require_linked, require_sound
from riskops.cohort.requests import JsonSchema, ParsedRequest, SentRow
from riskops.core.errors import DataError
from riskops.core.settings import Settings
from riskops.core.timestamps import DAY, TimeRule, day_number, end_of
from riskops.sources.adapters import open_source
from riskops.sources.events import EventSource
from riskops.sources.locations import site_at
from riskops.sources.requests import TimeLike
from riskops.sources.tables.raw import Tabular
from riskops.sources.time_zones import time_rule
from riskops.spec import Spec
from riskops.spec.cohort import Cohort
from riskops.spec.data import source_key
from riskops.spec.sites import data_at

_PIECE_ROWS = 250_000
_UP_TO_NOW: dict[str, Any] = {"as_of": None, "observed_until": "last_event"}


class EventsBuilder(RowBuilder):
    max_request_rows = MAX_PATIENTS
    is_quick = False

    def __init__(self, plan: EventsPlan, settings: Settings) -> None:
        self._plan, self._settings = plan, settings

    def read(self, data: "Tabular | None" = None) -> Iterator[Rows]:
        """Under `first_eligible`, a patient who is never eligible has their first row."""
        with self._open(data) as (executor, source):
            anchors = executor.anchor_events(source)
            times = executor.index_times(anchors, by_outcome=False)
            events = executor.variable_events(source, times)
            end = source.calendar.end
            days = np.minimum(times["t"] // DAY, end.last_day if end else 0)
            latest = int(days.max()) if len(days) else None
            findings = [*anchors.findings, *events.findings, *check_coverage(events.tagged, times)]
            require_sound(executor, source, latest, times, findings)
            if self._plan.index.rule == "first_eligible":
                inside = executor.eligible(events, times)
                never = pc.invert(pc.is_in(times.subject, times.subject.filter(inside)))
                chosen = times.first_of_each(inside | never.to_numpy(zero_copy_only=False))
                times = times.take(np.flatnonzero(chosen))
            for start in range(0, max(len(times), 1), _PIECE_ROWS):
                yield executor.rows(events, times.slice(start, _PIECE_ROWS))

    def rows_on(self, first: date, last: date, data: "Tabular | None" = None) -> Rows:
        with self._open(data) as (executor, source):
            anchors = executor.anchor_events(source)
            times = executor.index_times(anchors, by_outcome=False)
            if time_rule(source.time_forms, executor.plan.records.time_zone).offsets_only:
                raise TimeRule.needs_zone("the start and the end of a day")
            is_new = (times["t"] > end_of(first) - DAY) & (times["t"] <= end_of(last))
            picks_first = self._plan.index.rule == "first_eligible"
            if picks_first:
                returning = pc.is_in(times.subject, times.subject.filter(is_new))
                considered = np.flatnonzero(returning.to_numpy(zero_copy_only=False))
            else:
                considered = np.flatnonzero(is_new)
            times = times.take(considered)
            events = executor.variable_events(source, times)
            findings = anchors.findings + events.findings
            require_sound(executor, source, day_number(last), times, findings)
            inside = executor.eligible(events, times)
            inside = times.first_of_each(inside) if picks_first else inside
            return executor.rows(events, times.take(np.flatnonzero(inside & is_new[considered])))

    def rows_at(
        self, subjects: Sequence[str], times: Sequence[TimeLike], data: "Tabular | None" = None
    ) -> Rows:
        """Only those patients' records are read."""
        if not subjects:
            raise DataError("Name at least one patient.")
        with self._open(data, subjects) as (executor, source):
            rule = time_rule(source.time_forms, executor.plan.records.time_zone)
            asked = [self._requests.reader.index_time(time, "The time", rule) for time in times]
            source.asked_at = max(asked)
            if not seems_current(source, executor.plan.profile, max(asked) // DAY):
                with self._open(data) as (_, whole):
                    require_sound(executor, whole, max(asked) // DAY)
            columns = {
                "subject": source.own_subjects(pa.array(subjects, pa.string())),
                "t": asked,
                "position": np.arange(len(subjects)),
            }
            wanted = source.db.register("wanted", pa.table(columns))
            listed = " UNION ".join(
                f"SELECT subject FROM {r}" for r in (source.patients, source.periods)
            )
            query = f"SELECT min(position) FROM {wanted} ANTI JOIN ({listed}) USING (subject)"
            if (unknown := source.db.run(query)[0][0]) is not None:
                raise DataError(f"Patient {unknown + 1} of those asked for is not in the records.")
            located = locate(executor.anchor_events(source).tagged, f"FROM {wanted}", "position")
            require_linked(executor.plan, source)
            return executor.rows(executor.variable_events(source, located), located)

    def from_request(self, sent: Sequence[SentRow]) -> ParsedRequest:
        return self._requests.read(sent, self.rows_at)

    def request_schema(self) -> JsonSchema:
        return request_schema(self._plan, self._requests.reader)

    def request_example(self, values: SentRow) -> SentRow:
        return request_example(self._plan, values)

    def dataset(self, spec: Spec, data: "Tabular | None" = None) -> Dataset:
        spec = spec if data is None else spec.at(site_at(data, spec.data))
        return events_dataset(spec, self._settings, self._plan).at_another_site()

    def outcomes(self, spec: Spec, data: "Tabular | None" = None) -> Dataset:
        """Skips the variables and the criteria."""
        index = spec.cohort.index
        assert index is not None
        if index.rule == "first_eligible":
            index = index.model_copy(update={"pick": "every"})
        bare = {"variables": {}, "baseline": (), "subgroups": {}, "cohort": Cohort(index=index)}
        builder = EventsBuilder(self._plan.changed(by_code=()), self._settings)
        return builder.dataset(spec.model_copy(update=bare), data)

    def identity(self, rows: Rows) -> pa.Array:
        return rows.subject

    @cached_property
    def _requests(self) -> EventRequests:
        return EventRequests(Executor(self._plan, self._settings))

    @contextmanager
    def _open(
        self, data: "Tabular | None", subjects: Sequence[str] | None = None
    ) -> Iterator[tuple[Executor, EventSource]]:
        own = self._plan.data
        plan = self._plan if data is None else self._plan.at(data_at(own, site_at(data, own)))
        if source_key(plan.data) != source_key(own):  # Its tables go by other names.
            plan = plan.changed(profile=plan.profile.changed(table_feeds={}))
        records = plan.records
        records = records.changed(**{k: v for k, v in _UP_TO_NOW.items() if hasattr(records, k)})
        facts = None
        if records.facts and plan.facts:
            facts = FactTable(records.facts, self._settings, records.time_zone)
        for column in plan.facts:
            if column.name in plan.required_inputs and not (facts and facts.has(column)):
                raise DataError(
                    f"The model needs the fact `{column.name}`. Put a table of facts that has it "
                    "in the records' folder, under the name that the spec gives."
                )
        with open_source(records, self._settings, subjects) as source:
            yield Executor(plan, self._settings, facts), source
