"""Setting aside the events that a definition reads, each under the tags that it belongs to.

A tag is one concept, or several of which any counts. An event is under a tag at most once.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property
from typing import Any, Self

import pyarrow as pa

from riskops.cohort.events.codes import ConceptMatcher
from riskops.cohort.events.plan import CodeSet, Tag
from riskops.cohort.events.values import (
    BOUNDED,
    VALUE_RULES,
    conversion,
    is_bounded_sql,
    value_sql,
)
from riskops.core.expressions import enclosed, names
from riskops.core.timestamps import FOREVER, day_end_sql, earliest_sql, micros
from riskops.sources.events import Code, EventSource
from riskops.spec.data import Availability

RESULTS = {"value", "text", "abnormal"}
"""The parts of an event that a stay gives only when it ends."""
_BLANK = {"value": "DOUBLE", "text": "VARCHAR", "abnormal": "BOOLEAN", "setting": "VARCHAR"}
_AVAILABLE_AT = {
    "exact": "time",
    "day_end": day_end_sql("time"),
    "visit_end": "greatest(time, visit_end)",
}
# Events without a patient or a time stay, to be counted.
_NEAR_AN_INDEX_TIME = """
    LEFT JOIN (SELECT subject, min(t) AS first_t, max(t) AS last_t FROM {} GROUP BY subject) p
        ON e.subject = p.subject
    WHERE e.time BETWEEN first_t - lookback AND last_t OR e.subject IS NULL OR e.time IS NULL"""
_MATCH = pa.schema(
    dict.fromkeys(("tag", "code_id", "test", "reading"), pa.int32())
    | dict.fromkeys(("code", "unit", "answer"), pa.string())
    | {"is_condition": pa.bool_(), "lookback": pa.int64()}
    | VALUE_RULES
)


@dataclass(frozen=True)
class TaggedEvents:
    """A source's tagged events, as the relation `sql`."""

    source: EventSource
    tagger: "Tagger"
    numbers: Mapping[Tag, int]
    is_near_index_times: bool
    """Whether events that no index time could see were left out."""
    sql: str = ""
    codes: dict[Tag, list[int]] = field(default_factory=lambda: defaultdict(list))
    """Each tag's entries in the source's dictionary."""

    def is_added_to(self, tag: Tag) -> bool:
        """Whether some of its events may come by `followed_by`."""
        return any(self.codes[("", name)] for name in tag)

    def of(self, tag: Tag) -> str:
        return f"(FROM {self.sql} WHERE tag = {self.numbers[tag]})"


@dataclass(frozen=True)
class Tagger:
    label: str
    """What its relation is named after."""
    concepts: Mapping[str, CodeSet]
    reads: Mapping[Tag, set[str]]
    """Each tag, and the parts of its events that are read."""
    known: Availability | None
    lookback: Mapping[str, int] = field(default_factory=dict)
    """For some concepts, how long before an index time their events can matter."""

    def with_values(self) -> Self:
        """Also tags on its own each concept whose numbers are read, so that they can be checked."""
        return self._with_alone(self.valued)

    def with_every_concept(self) -> Self:
        """Also tags each concept on its own, to see whether it matches."""
        tags = (*self.reads, *self.members.values())
        return self._with_alone({name for tag in tags for name in tag})

    def _with_alone(self, alone: set[str]) -> Self:
        return replace(self, reads={(name,): set() for name in sorted(alone)} | dict(self.reads))

    def fields(self, name: str) -> set[str]:
        where = self.concepts[name].where
        return {read.lower() for read in names(where)} if where else set()

    @cached_property
    def members(self) -> dict[Tag, Tag]:
        """The concepts whose events go straight under each tag, helpers of `followed_by` too."""
        members = {t: tuple(n for n in t if not self.concepts[n].followed_by) for t in self.reads}
        for name in dict.fromkeys(name for tag in self.reads for name in tag):
            if follower := self.concepts[name].followed_by:
                members |= {("", name): (name,), follower.event: follower.event}
        return members

    @cached_property
    def valued(self) -> set[str]:
        """The concepts whose numbers are read."""
        read = {name for tag, parts in self.reads.items() if "value" in parts for name in tag}
        used = {name for members in self.members.values() for name in members}
        return read | {name for name in used if "value" in self.fields(name)}

    @cached_property
    def _matcher(self) -> ConceptMatcher:
        return ConceptMatcher(self.concepts)

    @cached_property
    def _tags_of(self) -> dict[str, list[Tag]]:
        found = defaultdict(list)
        for tag, members in self.members.items():
            for name in members:
                found[name].append(tag)
        return dict(found)

    def columns_read(self, code: Code) -> set[str]:
        """What is read of a code's events: nothing if no concept matches it."""
        return {
            column
            for name in self._matcher.concepts(code)
            for tag in self._tags_of.get(name, ())
            for column in ("time", *self.reads.get(tag, ()), *self.fields(name))
        }

    def tag(self, source: EventSource, near: str | None = None) -> TaggedEvents:
        """With `near`, a relation of index times, only the events that those could see."""
        numbers = {tag: i for i, tag in enumerate(self.members)}
        tagged = TaggedEvents(source, self, numbers, is_near_index_times=near is not None)
        tests: dict[Tag, int] = {}
        readings: dict[str, int] = {}
        matches, keys, chosen = [], [], {}
        for i, code in enumerate(source.codes):
            found = self._matcher.concepts(code)
            for tag in {tag for name in found for tag in self._tags_of.get(name, ())}:
                names_ = tuple(name for name in self.members[tag] if name in found)
                always = any(self.concepts[name].where is None for name in names_)
                name = next((name for name in names_ if name in self.valued), names_[0])
                test = -1 if always else tests.setdefault(names_, len(tests))
                rules = conversion(self.concepts[name] if name in self.valued else None, code.unit)
                reading = readings.setdefault(name, len(readings))
                described = (code.code, code.unit or None, code.answer, code.domain == "condition")
                span = max(self.lookback.get(name, 2 * FOREVER) for name in names_)
                matches.append((tagged.numbers[tag], i, test, reading, *described, span, *rules))
                keys.append(code.key)
                tagged.codes[tag].append(i)
                chosen[i] = code
        matched = source.db.register("matches", _matches(matches, keys, len(source.keys)))
        needs = set().union(*self.reads.values(), *(self.fields(n) for t in tests for n in t))
        if self.valued:
            needs |= {"value", "text"}
        if any((self.concepts[name].known or self.known) == "visit_end" for name in readings):
            needs.add("visit_end")
        events = source.events(list(chosen.values()), needs)
        on = " AND ".join(f"e.{key} = m.key_{i}" for i, key in enumerate(source.keys))
        on = (on if matches else "false") + (_NEAR_AN_INDEX_TIME.format(near) if near else "")
        joined = f"({events}) e JOIN {matched} m ON {on}"
        return self._followed(replace(tagged, sql=self._store(source, joined, tests, readings)))

    def _store(
        self, source: EventSource, matched: str, tests: dict[Tag, int], readings: dict[str, int]
    ) -> str:
        """Keep the parts that are read and tell something, and give a relation of them all."""
        has = source.columns
        own = {n: f"e.{n}" if n in has else f"NULL::{kind}" for n, kind in _BLANK.items()}
        text = own["text"]
        own["text"] = (
            f"CASE WHEN {is_bounded_sql(text)} THEN {text} ELSE coalesce(m.answer, {text}) END"
        )
        results = {readings[n]: self.concepts[n].results for n in readings if n in self.valued}
        value, fault = value_sql(own["value"], own["text"] if "text" in has else None, results)
        known = self._availability(readings, has)
        parts = {
            "available_at": known,
            "result_available_at": f"greatest({known}, result_available_at)"
            if "result_available_at" in has
            else known,
            "end_time": "end_time" if "end_time" in has else "time",
            "covered_until": "CASE WHEN is_condition THEN time ELSE end_time END"
            if "end_time" in has
            else "time",
            **own,
            "value": value,
            "fault": fault,
            "code": "m.code",
            "unit": "m.unit",
        }
        read = set().union(*self.reads.values())
        read |= {"available_at"} | ({"result_available_at"} if read & RESULTS else set())
        stored = [n for n, sql in parts.items() if n in read and sql != "time"]
        stored += ["fault"] if self.valued else []
        passes = " ".join(
            f"WHEN {number} THEN "
            + " OR ".join(enclosed(str(self.concepts[n].where)) for n in test)
            for test, number in tests.items()
        )
        where = (
            f"WHERE coalesce(CASE test {passes} ELSE true END, fault = {BOUNDED})" if tests else ""
        )
        tested = {part for test in tests for name in test for part in self.fields(name)}
        worked = [
            name for name in parts if name in {*stored, *tested} or (tests and name == "fault")
        ]
        columns = [
            "e.subject, e.time, m.tag, m.code_id, m.test",
            *(f"{parts[n]} AS {n}" for n in worked),
        ]
        table = source.db.materialize(
            self.label,
            f"""SELECT {", ".join(["subject, time, tag, code_id", *stored])} FROM (
            SELECT {", ".join(columns)} FROM {matched}) {where}""",
        )
        implied = [f"time AS {name}" for name, sql in parts.items() if sql == "time"]
        return f"(SELECT {', '.join(['*', *implied])} FROM {table})"

    def _availability(self, readings: dict[str, int], has: Collection[str]) -> str:
        """When an event became known. A stay picked by how it ended is known only at its end."""
        usual = "available_at" if "available_at" in has else "time"
        cases = defaultdict(list)
        for name, number in readings.items():
            rule = self.concepts[name].known or self.known
            sql = (
                f"time + {micros(rule)}"
                if isinstance(rule, timedelta)
                else _AVAILABLE_AT.get(rule or "", usual)
            )
            if "result_available_at" in has and self.fields(name) & RESULTS:
                sql = f"greatest({sql}, result_available_at)"
            if sql != usual:
                cases[sql].append(str(number))
        whens = [f"WHEN reading IN ({', '.join(each)}) THEN {sql}" for sql, each in cases.items()]
        return f"CASE {' '.join(whens)} ELSE {usual} END" if whens else usual

    def _followed(self, tagged: TaggedEvents) -> TaggedEvents:
        """With the events added that are dated at what follows them."""
        db, queries = tagged.source.db, []
        for tag in self.reads:
            for name in tag:
                if not (follower := self.concepts[name].followed_by):
                    continue
                earlier = f"""FROM {tagged.of(("", name))} c WHERE c.subject = f.subject
                    AND f.time BETWEEN {earliest_sql("c.time")} + {micros(follower.after)}
                    AND c.time + {micros(follower.within)}"""
                times = {"available_at", "result_available_at"} & db.types(tagged.sql).keys()
                changes = [f"{tagged.numbers[tag]} AS tag"] + [
                    f"greatest(f.{time}, (SELECT min(c.available_at) {earlier})) AS {time}"
                    for time in sorted(times)
                ]
                queries.append(
                    f"""SELECT * REPLACE ({", ".join(changes)}) FROM {tagged.sql} f
                    WHERE tag = {tagged.numbers[follower.event]} AND EXISTS ({earlier})"""
                )
        if not queries:
            return tagged
        added = db.materialize("followed", " UNION ALL ".join(queries))
        return replace(tagged, sql=f"(FROM {tagged.sql} UNION ALL FROM {added})")


def _matches(rows: list[tuple[Any, ...]], keys: Iterable[tuple[Any, ...]], width: int) -> pa.Table:
    if not rows:
        return _MATCH.empty_table()
    columns = [pa.array(c, f.type) for c, f in zip(zip(*rows, strict=True), _MATCH, strict=True)]
    columns += map(pa.array, zip(*keys, strict=True))
    return pa.table(columns, names=[*_MATCH.names, *(f"key_{i}" for i in range(width))])
