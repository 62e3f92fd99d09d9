"""What a plan reads of events: its tags, and their parts.

A tag is one concept, or several of which any counts. An event is under a tag at most once.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from riskops.cohort.checks.placeholders import Bounds
from riskops.cohort.events.codes import ConceptMatcher
from riskops.cohort.events.plan import CodeSet, Tag
from riskops.core.expressions import names
from riskops.sources.events import Code, EventSource
from riskops.spec.data import Availability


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
    def tags_of(self) -> dict[str, list[Tag]]:
        found = defaultdict(list)
        for tag, members in self.members.items():
            for name in members:
                found[name].append(tag)
        return dict(found)

    def concepts_of(self, code: Code) -> set[str]:
        return self._matcher.concepts(code)

    def codes_by_concept(self, source: EventSource) -> dict[str, list[Code]]:
        """The source's codes for each concept that is read."""
        found: dict[str, list[Code]] = {name: [] for name in self.tags_of}
        for code in source.codes:
            for name in self._matcher.concepts(code) & found.keys():
                found[name].append(code)
        return found

    @cached_property
    def parts_read(self) -> dict[Tag, set[str]]:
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
            for tag in self.tags_of.get(name, ())
            for column in ("time", *self.parts_read[tag], *self.fields(name))
        }
