"""How a trained model turns patient records into rows, wherever the records come from."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, timedelta
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskops.cohort.dataset import Rows
from riskops.cohort.definition import Definition, Membership
from riskops.cohort.records.aggregates import Aggregator, Measure
from riskops.cohort.records.audit import check_units, check_values, lost_values
from riskops.cohort.records.by_code import ByCode, run_all
from riskops.cohort.records.codes import CodeSet
from riskops.cohort.records.facts import FactTable
from riskops.cohort.records.index import Points, index_points, locate
from riskops.cohort.records.request import Patient, read_patient
from riskops.cohort.records.taggers import index_reads, landmark_tagger, variable_tagger
from riskops.cohort.records.tagging import Tag, Tagged, Tagger
from riskops.core.arrays import Bools
from riskops.core.durations import UNITS, Duration, format_duration
from riskops.core.errors import DataError
from riskops.sources.columns import ARROW_TYPES, Column
from riskops.sources.records import open_records
from riskops.sources.records.base import Records
from riskops.sources.records.clock import DAY, end_of, micros
from riskops.sources.records.sent import Event, Moment, SentRecords, checked_moment
from riskops.sources.table import Tabular
from riskops.spec.cohort import Index
from riskops.spec.data import AnyRecords, Data, Known, TableData, source_key
from riskops.spec.sites import data_at, site_at

Source: TypeAlias = "Tabular | None"
"""A path or URL; or None for the source that the model was trained on, as it is now."""
_PIECE_ROWS = 250_000
_LOST = "warnings.lost"


class RecordsDefinition(Definition):
    """Everything is resolved, so scoring needs no vocabulary and no file of codes."""

    source: Literal["records"] = "records"
    data: Data
    concepts: dict[str, CodeSet]
    measures: tuple[Measure, ...]
    by_code: tuple[ByCode, ...] = ()
    facts: tuple[Column, ...] = ()
    index: Index
    observed_before: Duration = timedelta(0)
    outcome: Tag
    """It stops a clock."""
    seed: int = 0
    common_codes: tuple[str, ...] = ()
    """The codes that development saw often enough to name."""
    states_domains: bool = False
    """Whether that source gave each event's domain apart from its code."""
    exact_midnights: tuple[str, ...] | None = None
    """As in `Records`."""

    def read(self, source: Source) -> Iterator[Rows]:
        """A row for each index time, in pieces. Rows outside the cohort are marked.

        Under `first_eligible`, a patient who is never eligible has their first row.
        """
        with self._open(source) as (records, known, facts):
            points = self.points(self.landmarks(records, known), by_outcome=False)
            tagged = self.events_for(points, records, known)
            if self.index.rule == "first_eligible":
                inside = self._eligible(tagged, points, facts)
                never = pc.invert(pc.is_in(points.subject, points.subject.filter(inside)))
                chosen = points.first_of_each(inside | never.to_numpy(zero_copy_only=False))
                points = points.take(np.flatnonzero(chosen))
            for start in range(0, max(len(points), 1), _PIECE_ROWS):
                yield self._rows(tagged, Points(points.table.slice(start, _PIECE_ROWS)), facts)

    def rows_newly_eligible(
        self, day: date, source: Source = None, since: date | None = None
    ) -> Rows:
        """The rows in the cohort whose index time is on a day, or on any day from `since`."""
        with self._open(source) as (records, known, facts):
            points = self.points(self.landmarks(records, known), by_outcome=False)
            is_new = (points["t"] > end_of(since or day) - DAY) & (points["t"] <= end_of(day))
            picks_first = self.index.rule == "first_eligible"
            if picks_first:
                returning = pc.is_in(points.subject, points.subject.filter(is_new))
                considered = np.flatnonzero(returning.to_numpy(zero_copy_only=False))
            else:
                considered = np.flatnonzero(is_new)
            points = points.take(considered)
            tagged = self.events_for(points, records, known)
            inside = self._eligible(tagged, points, facts)
            inside = points.first_of_each(inside) if picks_first else inside
            return self._rows(
                tagged, points.take(np.flatnonzero(inside & is_new[considered])), facts
            )

    def rows_at(
        self, subjects: Sequence[str], times: Sequence[Moment], source: Source = None
    ) -> Rows:
        """Look patients up, each at a time. Only their own records are read."""
        if not subjects:
            raise DataError("Name at least one patient.")
        with self._open(source, subjects) as (records, known, facts):
            wanted = {
                "subject": records.own_subjects(pa.array(subjects, pa.string())),
                "t": [checked_moment(time, "The time", self._form) for time in times],
                "position": np.arange(len(subjects)),
            }
            records.db.put("wanted", pa.table(wanted))
            listed = " UNION ".join(
                f"SELECT subject FROM {r}" for r in (records.patients, records.periods)
            )
            query = f"SELECT min(position) FROM wanted ANTI JOIN ({listed}) USING (subject)"
            if (unknown := records.db.run(query)[0][0]) is not None:
                raise DataError(f"Patient {unknown + 1} of those asked for is not in the records.")
            deaths = landmark_tagger(self.concepts, (), known).tag(records)
            points = locate(deaths, "FROM wanted", "position")
            return self._rows(self.events_for(points, records, known), points, facts)

    def rows_from_events(
        self, events: Sequence[Event], index: Moment, patient: Patient | None = None
    ) -> Rows:
        """One row, from one patient's raw events.

        `patient` holds `id`, `birth`, `sex`, `race`, `ethnicity`, `observed_from` and any facts.
        Those that the features need must be there, if only as null.
        """
        records = SentRecords(events, self._form, self.exact_midnights)
        # Only outside OMOP can an event have no domain, and the caller must then say so with null.
        told = (event.get("domain", "") for event in events)
        if self._reads_domains and any(d == "" or (not d and self._form == "omop") for d in told):
            raise DataError("This model counts whole domains, so each event needs its `domain`.")
        tagged = self._checked(self._variable_tagger, records)
        time = checked_moment(index, "The index time", self._form)
        points, facts, absent = read_patient(patient or {}, time, self.facts, self.required_inputs)
        id_ = points.table["id"].combine_chunks()
        inputs = self.inputs(tagged, points, self._aggregator) | facts | {self.id: id_}
        return replace(self.rows_from(tagged, points, inputs, absent), id=id_, subject=id_)

    def warnings(self, rows: Rows) -> list[tuple[Bools, str]]:
        if _LOST not in rows.values.column_names or rows.values[_LOST].null_count == len(rows):
            return []
        told = rows.values[_LOST].to_numpy()
        return [(told == text, text) for text in sorted(set(told) - {None})]

    def changed(self, **fields: Any) -> "RecordsDefinition":
        """A copy that, unlike `model_copy`'s, keeps nothing that was worked out for this one."""
        own = {name: getattr(self, name) for name in type(self).model_fields}
        return self.model_construct(**own | fields)

    @property
    def id(self) -> str:
        """The field that identifies a request's row."""
        return "id"

    @property
    def request_fields(self) -> list[str]:
        own = ["id", "time", "events", "birth", "sex", "race", "ethnicity", "observed_from"]
        return own + [column.name for column in self.facts]

    @property
    def history(self) -> timedelta:
        """The longest window. A variable that sees all history is taken to need a year."""
        return max((m.within or UNITS["y"] for m in self.all_measures), default=timedelta(0))

    @property
    def _form(self) -> str:
        return str(source_key(self.data))

    @property
    def all_measures(self) -> list[Measure]:
        return [*self.measures, *(family.measure for family in self.by_code)]

    @cached_property
    def _reads_domains(self) -> bool:
        used = (name for tag in self._variable_tagger.reads for name in tag)
        return self.states_domains and any(self.concepts[name].domain for name in used)

    @cached_property
    def _aggregator(self) -> Aggregator:
        return Aggregator(self.measures)

    @cached_property
    def _variable_tagger(self) -> Tagger:
        return variable_tagger(self.concepts, self.all_measures, getattr(self.data, "known", None))

    @contextmanager
    def _open(
        self, source: Source, subjects: Sequence[str] | None = None
    ) -> Iterator[tuple[Records, Known | None, FactTable | None]]:
        data = self.data_at(source)
        changes: dict[str, Any] = {"as_of": None, "observed_until": "last_event"}
        data = data.model_copy(update={k: v for k, v in changes.items() if hasattr(data, k)})
        facts = FactTable(data.facts) if data.facts and self.facts else None
        for column in self.facts:
            if column.name in self.required_inputs and not (facts and facts.has(column)):
                raise DataError(
                    f"The model needs the fact `{column.name}`. Put a table of facts that has it "
                    "in the records' folder, under the name that the spec gives."
                )
        with open_records(data, subjects) as records:
            yield records, data.known, facts

    def data_at(self, source: Source) -> AnyRecords:
        data = self.data if source is None else data_at(self.data, site_at(source, self.data))
        assert not isinstance(data, TableData)
        return data

    @staticmethod
    def _checked(tagger: Tagger, records: Records, for_points: bool = False) -> Tagged:
        tagged = tagger.tag(records, for_points)
        check_units(tagged)
        list(check_values(tagged))
        return tagged

    def landmarks(self, records: Records, known: Known | None) -> Tagged:
        reads = index_reads(self.index, self.outcome)
        return self._checked(landmark_tagger(self.concepts, reads, known), records)

    def events_for(self, points: Points, records: Records, known: Known | None) -> Tagged:
        points.offer(records)
        tagger = variable_tagger(self.concepts, self.all_measures, known)
        return self._checked(tagger, records, for_points=True)

    def points(self, tagged: Tagged, by_outcome: bool) -> Points:
        return index_points(
            tagged, self.index, self.outcome, self.seed, self.observed_before, by_outcome
        )

    def inputs(
        self, tagged: Tagged, points: Points, aggregator: Aggregator, facts: FactTable | None = None
    ) -> dict[str, pa.Array]:
        points.offer(tagged.records)
        joined = {c.name: pa.nulls(len(points), ARROW_TYPES[c.kind]) for c in self.facts}
        joined |= facts.of(points.subject, self.facts) if facts else {}
        return points.given | joined | aggregator.run(tagged, len(points))

    def criteria_values(self, tagged: Tagged, points: Points, facts: FactTable | None) -> pa.Table:
        """The criteria, from only the variables that they read."""
        columns = [criterion.column for criterion in self.criteria]
        needed = self.program.inputs(columns)
        aggregator = Aggregator([measure for measure in self.measures if measure.name in needed])
        return self.program.only(columns).run(
            pa.table(self.inputs(tagged, points, aggregator, facts))
        )

    def unfit(self, points: Points) -> dict[str, Bools]:
        """The built-in reasons for which a row is outside the cohort."""
        observed = points["t"] - points["opened"]
        reasons = {
            "not under observation": observed < 0,
            "dead by the index time": points["death"] <= points["t"],
        }
        if self.observed_before:
            span = format_duration(self.observed_before)
            reasons[f"observed for less than {span} before"] = observed < micros(
                self.observed_before
            )
        return reasons

    def _eligible(self, tagged: Tagged, points: Points, facts: FactTable | None) -> Bools:
        values = self.criteria_values(tagged, points, facts)
        fails = [*self.unfit(points).values(), *(c.judge(values)[0] for c in self.criteria)]
        return np.asarray(~np.any(fails, axis=0))

    def _rows(self, tagged: Tagged, points: Points, facts: FactTable | None) -> Rows:
        return self.rows_from(
            tagged, points, self.inputs(tagged, points, self._aggregator, facts), {}
        )

    def rows_from(
        self,
        tagged: Tagged,
        points: Points,
        inputs: dict[str, pa.Array],
        absent: Mapping[str, Bools],
    ) -> Rows:
        values, member = self.derive(pa.table(inputs), absent)
        for reason, fails in reversed(self.unfit(points).items()):
            if fails.any():
                member = Membership(
                    pc.if_else(fails, reason, member.reason),
                    pc.if_else(fails, False, member.in_cohort),
                )
        sparse = run_all(self.by_code, tagged, len(points))
        values = values.append_column(_LOST, lost_values(tagged, len(points)))
        return Rows(points.id, points.subject, points.index_time, values, member, sparse)
