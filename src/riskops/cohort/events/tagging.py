"""Choosing the events that a plan reads, each under the tags that it belongs to.

A tag is one concept, or several of which any counts. An event is under a tag at most once.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import pyarrow as pa

from riskops.cohort.checks.placeholders import Bounds
from riskops.cohort.events.codes import ConceptMatcher
from riskops.cohort.events.plan import CodeSet, Tag
from riskops.cohort.events.storing import EventStore
from riskops.cohort.events.tagged import RESULTS, TaggedEvents
from riskops.cohort.events.values import VALUE_RULES, conversion
from riskops.core.expressions import names
from riskops.core.timestamps import FOREVER
from riskops.sources.adapter import DURATIONS
from riskops.sources.events import LONGEST_STAY, Code, EventSource
from riskops.spec.data import Availability

_MATCH = pa.schema(
    dict.fromkeys(("tag", "code_id", "test", "reading"), pa.int32())
    | dict.fromkeys(("code", "unit", "answer"), pa.string())
    | dict.fromkeys(("is_condition", "is_stay", "is_death", "reads_end", "is_counted"), pa.bool_())
    | {"lookback": pa.int64()}
    | VALUE_RULES
)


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

    def with_usual(self, bounds: Mapping[str, Bounds]) -> Self:
        changed = {name: self.concepts[name].changed(usual=each) for name, each in bounds.items()}
        return replace(self, concepts={**self.concepts, **changed})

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

    def concepts_of(self, code: Code) -> set[str]:
        return self._matcher.concepts(code)

    def codes_by_concept(self, source: EventSource) -> dict[str, list[Code]]:
        """The source's codes for each concept that is read."""
        found: dict[str, list[Code]] = {name: [] for name in self._tags_of}
        for code in source.codes:
            for name in self._matcher.concepts(code) & found.keys():
                found[name].append(code)
        return found

    @cached_property
    def _parts_read(self) -> dict[Tag, set[str]]:
        """`reads`, where what is read of a concept is read of the events that follow it too."""
        parts = {tag: set(self.reads.get(tag, ())) for tag in self.members}
        for tag, read in self.reads.items():
            for follower in filter(None, (self.concepts[name].followed_by for name in tag)):
                parts[follower.event] |= read & {"record"}
        return parts

    def columns_read(self, code: Code) -> set[str]:
        """What is read of a code's events: nothing if no concept matches it."""
        return {
            column
            for name in self._matcher.concepts(code)
            for tag in self._tags_of.get(name, ())
            for column in ("time", *self._parts_read[tag], *self.fields(name))
        }

    def tag(self, source: EventSource, near: str | None = None) -> TaggedEvents:
        """With `near`, which is `IndexTimes.reach`, only the events that those could see."""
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
                rules = conversion(self.concepts[name] if name in self.valued else None, code)
                reading = readings.setdefault(name, len(readings))
                is_stay, read = code.domain == "visit", self._parts_read[tag]
                described = (
                    *(code.code, code.unit or None, code.answer),
                    *(code.domain == "condition", is_stay, code.domain == "death"),
                    bool(read & (DURATIONS | RESULTS if is_stay else DURATIONS)),
                    "record" in read,
                )
                span = max(self.lookback.get(name, 2 * FOREVER) for name in names_)
                span += LONGEST_STAY if is_stay else 0  # It may lie within an earlier stay.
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
        store = EventStore(self, source, tests, readings, {code.domain for code in chosen.values()})
        return replace(tagged, sql=store.store(events, matched, on if matches else "false", near))


def _matches(rows: list[tuple[Any, ...]], keys: Iterable[tuple[Any, ...]], width: int) -> pa.Table:
    if not rows:
        return _MATCH.empty_table()
    columns = [pa.array(c, f.type) for c, f in zip(zip(*rows, strict=True), _MATCH, strict=True)]
    columns += map(pa.array, zip(*keys, strict=True))
    return pa.table(columns, names=[*_MATCH.names, *(f"key_{i}" for i in range(width))])
