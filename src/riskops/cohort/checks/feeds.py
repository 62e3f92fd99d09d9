"""Checking that the tables and concepts that feed a model are there, and have not stopped."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskops.cohort.events.tagger import Tagger
from riskops.core.arrays import Ints
from riskops.core.findings import MAX_SET_ASIDE, Finding, FindingCode
from riskops.sources.calendar import Rhythm, show_day
from riskops.sources.events import Code, EventSource, Feed, SourceProfile

_TABLE_EXPECTS, _CONCEPT_EXPECTS = 20, 100
"""How many events there should have been, before having none is a fault and not chance."""
_THINNED_EXPECTS = 1000
_STEADY_SILENCE, _OVER_A_YEAR = 30, 400
_TOO_LOW = "Risks would be those of patients to whom nothing happened."


@dataclass(frozen=True)
class Feeds:
    """What some taggers read of a source."""

    source: EventSource
    taggers: Sequence[Tagger]
    of_outcomes: bool = False
    """Deaths matter to outcomes, and change no risk."""

    def remembered_in(self, profile: SourceProfile) -> SourceProfile:
        end = self.source.calendar.end
        total = max(self._by_table.total(), 1)

        def feed(events: int, rhythm: Rhythm | None) -> Feed:
            stopped = bool(rhythm and end and rhythm.stopped_before(end.last_day))
            silence = rhythm and rhythm.max_silence
            return Feed(share=events / total, is_live=not stopped, max_silence=silence)

        tables = {name: feed(self._by_table[name], each) for name, each in self._tables.items()}
        concepts = {
            name: feed(sum(code.events for code in codes), self._stopped_concepts.get(name))
            for name, codes in self._concepts.items()
            if codes
        }
        return profile.changed(table_feeds=tables, concept_feeds=concepts)

    def check_present(self, trained: SourceProfile) -> Iterator[Finding]:
        def is_expected(feed: Feed, at_least: int) -> bool:
            return feed.is_live and feed.share * self._by_table.total() >= at_least * (
                1 - feed.share
            )

        lost = []
        for table, feed in trained.table_feeds.items():
            if self.source.lacks(table):
                lost.append(f"{_show_table(table)} is absent")
            elif not self._by_table[table] and is_expected(feed, _TABLE_EXPECTS):
                lost.append(f"{_show_table(table)} is empty")
            elif is_expected(feed, _THINNED_EXPECTS) and self._is_thinned(table, feed):
                lost.append(f"{_show_table(table)} has under a fifth of its usual share of events")
        for name, feed in () if lost else trained.concept_feeds.items():
            if not self._concepts.get(name, True) and is_expected(feed, _CONCEPT_EXPECTS):
                lost.append(f"no code of the concept `{name}` occurs")
        for what in lost:
            message = f"In the source, {what}, though it fed the model in training. {_TOO_LOW}"
            yield Finding.blocking(FindingCode.SOURCE_LOST, message)

    def _is_thinned(self, table: str, feed: Feed) -> bool:
        own = self._by_table[table]
        return 5 * own * (1 - feed.share) < feed.share * (self._by_table.total() - own)

    def check_current(self, days: Ints, trained: SourceProfile) -> Iterator[Finding]:
        """`days` has, for each row, the last day of which it needs the records."""
        feeds = [
            *((_show_table(n), r, trained.table_feeds.get(n)) for n, r in self._tables.items()),
            *(
                (f"`{n}`", r, trained.concept_feeds.get(n))
                for n, r in self._stopped_concepts.items()
            ),
        ]
        for name, rhythm, feed in feeds:
            if not rhythm or rhythm.max_silence is None or (feed and not feed.is_live):
                continue
            late = int(np.sum(days > rhythm.last_day + rhythm.max_silence))
            if late > MAX_SET_ASIDE * len(days):
                yield Finding.blocking(
                    FindingCode.SOURCE_STALE,
                    f"The records of {name} stop on {show_day(rhythm.last_day)}, and later ones "
                    f"are needed. {_TOO_LOW} Bring the source up to date; to train on the earlier "
                    "records, set `data.as_of`.",
                )

    @cached_property
    def _concepts(self) -> Mapping[str, list[Code]]:
        found = {
            k: v for each in self.taggers for k, v in each.codes_by_concept(self.source).items()
        }
        return {name: codes for name, codes in found.items() if name != "death" or self.of_outcomes}

    @cached_property
    def _by_table(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for code in self.source.codes:
            counts[code.table] += code.events
        return counts

    @cached_property
    def _tables(self) -> dict[str, Rhythm | None]:
        names = {code.table for codes in self._concepts.values() for code in codes}
        return {name: self._rhythm(name) for name in sorted(names)}

    def _rhythm(self, table: str) -> Rhythm | None:
        """Records that a source no longer maps to codes are as good as none."""
        rhythm = self.source.calendar.rhythm(table)
        own = (code for code in self.source.codes if code.table == table and code.is_mapped)
        mapped = max((code.last_day for code in own if code.last_day is not None), default=None)
        if rhythm is None or mapped is None:
            return rhythm
        return rhythm._replace(last_day=min(rhythm.last_day, mapped))

    @cached_property
    def _stopped_concepts(self) -> dict[str, Rhythm]:
        """Those that stop while their table goes on, as when a laboratory changes its codes.

        Other concepts may have a season. Those of the index and the outcome get over a year.
        """
        found = {}
        valued = set().union(*(tagger.valued for tagger in self.taggers))
        for name in sorted(
            self._concepts.keys() & (self._concepts if self.of_outcomes else valued)
        ):
            codes = [code for code in self._concepts[name] if code.last_day is not None]
            if not codes:
                continue
            latest = max(codes, key=lambda code: code.last_day or 0)
            last_day, table = latest.last_day or 0, self._tables[latest.table]
            if not table or not 0 < (table.max_silence or 0) <= _STEADY_SILENCE:
                continue
            since = self.source.calendar.records_between(latest.table, last_day, table.last_day)
            own = sum(code.events for code in codes if code.table == latest.table)
            if since * own / self._by_table[latest.table] >= _CONCEPT_EXPECTS:
                found[name] = Rhythm(
                    last_day, table.max_silence if name in valued else _OVER_A_YEAR
                )
        return found


def seems_current(source: EventSource, trained: SourceProfile, day: int) -> bool:
    """A quick test, for when only some patients are read. False calls for the whole check."""
    return all(
        source.has_records(table, None if each.max_silence is None else day - each.max_silence)
        for table, each in trained.table_feeds.items()
        if each.is_live
    )


def _show_table(table: str) -> str:
    return f"the `{table}` table" if table else "the table of events"
