"""The query that reads each matched event's parts, finds its faults and stores it."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import timedelta

from riskops.cohort.events.plan import Tag
from riskops.cohort.events.tagged import RESULTS
from riskops.cohort.events.tagger import Tagger
from riskops.cohort.events.values import (
    VALUE_RULES,
    Fault,
    is_bounded_sql,
    number_sql,
    value_faults_sql,
)
from riskops.core.expressions import enclosed
from riskops.core.timestamps import FOREVER, day_end_sql, micros, midnight_is_a_date_sql
from riskops.sources.events import EVENT_COLUMNS, EventSource

_AVAILABLE_AT = {
    "exact": "time",
    "day_end": day_end_sql("time"),
    "visit_end": "greatest(time, visit_end)",
}
_OF_THE_MATCH = ("tag", "code_id", "test", "reading", "code", "unit", "is_condition", *VALUE_RULES)


@dataclass(frozen=True)
class EventStore:
    tagger: Tagger
    source: EventSource
    tests: Mapping[Tag, int]
    """A number for each set of concepts of which one's `where` must hold."""
    readings: Mapping[str, int]
    """A number for each concept whose rules are applied."""
    domains: Collection[str]
    """Those of the matched codes."""

    def store(self, events: str, matches: str, on: str, near: str | None) -> str:
        """Keep the parts that are read and tell something, and give a relation of them all."""
        tagger, has = self.tagger, self.source.columns
        parts = self._parts()
        read = set().union(*tagger.reads.values()) | {"available_at", "fault"}
        read |= {"result_available_at"} if read & RESULTS else set()
        read |= {"value"} if tagger.valued else set()
        read |= {"end_time"} if "visit" in self.domains else set()
        stored = [name for name, sql in parts.items() if name in read and sql != "time"]
        tested = {part for test in self.tests for name in test for part in tagger.fields(name)}
        worked = [f"{sql} AS {name}" for name, sql in parts.items() if name in {*stored, *tested}]
        results = {
            i: tagger.concepts[n].results for n, i in self.readings.items() if n in tagger.valued
        }
        faults = value_faults_sql("text" in has) if tagger.valued else "WHEN false THEN NULL"
        rows = self._matched(events, matches, on, near)
        rows = f"(SELECT *, {number_sql('text' in has, results)} AS number FROM {rows})"
        rows = f"(SELECT *, (CASE {faults} END)::TINYINT AS value_fault FROM {rows})"
        kept = "subject, time, tag, code_id, test, usual_low, usual_high"
        rows = f"(SELECT {kept}, {', '.join(worked)} FROM {rows})"
        columns = ", ".join(["subject, time, tag, code_id", *stored])
        table = self.source.db.materialize(
            tagger.label, f"SELECT {columns} FROM {rows} WHERE {self._passes()}"
        )
        implied = [f"time AS {name}" for name, sql in parts.items() if sql == "time"]
        return f"(SELECT {', '.join(['*', *implied])} FROM {table})"

    def _matched(self, events: str, matches: str, on: str, near: str | None) -> str:
        """An impossible time or end is null. Those events stay, to be counted."""
        source = self.source
        own = {
            name: f"e.{name}" if name in source.columns else f"NULL::{kind}"
            for name, kind in EVENT_COLUMNS.items()
        }
        joined = f"({events}) e JOIN {matches} m ON {on}"
        is_misdated = source.calendar.is_placeholder_sql("e.time")
        if near:
            is_misdated = f"({is_misdated} OR e.time BETWEEN {1 - FOREVER} AND before_birth)"
            joined += f""" LEFT JOIN {near} p ON e.subject = p.subject
                WHERE e.time BETWEEN first_t - lookback AND last_t OR e.subject IS NULL
                OR e.time IS NULL OR (p.subject IS NOT NULL AND {is_misdated})"""
        time = "e.time"
        if "death" in self.domains:
            time = f"CASE WHEN is_death THEN {midnight_is_a_date_sql(time)} ELSE {time} END"
        lost_end = "false"
        if "end_time" in source.columns:
            never_closed = f"is_stay AND {source.never_closed_sql('e.time', 'e.end_time')}"
            lost_end = f"(e.time IS NOT NULL AND (e.end_time IS NULL OR {never_closed}))"
            own["end_time"] = f"""CASE WHEN {is_misdated} THEN NULL
                WHEN NOT {lost_end} THEN e.end_time WHEN NOT is_stay THEN e.time END"""
        text = own["text"]
        own["text"] = (
            f"CASE WHEN {is_bounded_sql(text)} THEN {text} ELSE coalesce(answer, {text}) END"
        )
        own["record"] = f"CASE WHEN is_counted THEN {own['record']} END"
        own["raw"] = own.pop("value")
        own["time"] = f"CASE WHEN {is_misdated} THEN NULL ELSE {time} END"
        own["time_fault"] = f"""(CASE WHEN {is_misdated} THEN {Fault.IMPOSSIBLE_TIME}
            WHEN reads_end AND {lost_end} THEN {Fault.IMPOSSIBLE_END} END)::TINYINT"""
        columns = [*(f"m.{n}" for n in _OF_THE_MATCH), *(f"{sql} AS {n}" for n, sql in own.items())]
        return f"(SELECT e.subject, {', '.join(columns)} FROM {joined})"

    def _parts(self) -> dict[str, str]:
        has, known = self.source.columns, self._availability()
        has_end = "end_time" in has
        return {
            "available_at": known,
            "result_available_at": f"greatest({known}, result_available_at)"
            if "result_available_at" in has
            else known,
            "end_time": "end_time" if has_end else "time",
            "covered_until": "CASE WHEN is_condition THEN time ELSE end_time END"
            if has_end
            else "time",
            "value": "CASE WHEN value_fault IS NULL THEN number END",
            "fault": "coalesce(time_fault, value_fault)",
            **{name: name for name in ("text", "abnormal", "setting", "code", "unit", "record")},
        }

    def _passes(self) -> str:
        """A result that `where` cannot test stays if it must be refused, or is yet to be judged."""
        if not self.tests:
            return "true"
        passes = " ".join(
            f"WHEN {number} THEN "
            + " OR ".join(enclosed(str(self.tagger.concepts[n].where)) for n in test)
            for test, number in self.tests.items()
        )
        unjudged = f"fault = {Fault.PLACEHOLDER} AND usual_low > usual_high"
        return f"coalesce(CASE test {passes} ELSE true END, fault = {Fault.BOUNDED} OR {unjudged})"

    def _availability(self) -> str:
        """When an event became known. A stay picked by how it ended is known only at its end."""
        tagger, has = self.tagger, self.source.columns
        usual = "available_at" if "available_at" in has else "time"
        cases = defaultdict(list)
        for name, number in self.readings.items():
            rule = tagger.concepts[name].known or tagger.known
            sql = (
                f"time + {micros(rule)}"
                if isinstance(rule, timedelta)
                else _AVAILABLE_AT.get(rule or "", usual)
            )
            if "result_available_at" in has and tagger.fields(name) & RESULTS:
                sql = f"greatest({sql}, result_available_at)"
            if sql != usual:
                cases[sql].append(str(number))
        whens = [f"WHEN reading IN ({', '.join(each)}) THEN {sql}" for sql, each in cases.items()]
        return f"CASE {' '.join(whens)} ELSE {usual} END" if whens else usual
