"""What happened after each index time."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from riskops.cohort.attrition import Attrition, Exclusion
from riskops.cohort.events.index_times import IndexTimes, follows_sql, moments_sql
from riskops.cohort.events.plan import Tag
from riskops.cohort.events.tagged import TaggedEvents
from riskops.cohort.events.taggers import TagColumn
from riskops.cohort.follow_up import apply_follow_up_rule
from riskops.core.arrays import Bools, Ints
from riskops.core.findings import Finding, FindingCode
from riskops.core.masking import show_count
from riskops.core.sql import among
from riskops.core.timestamps import DAY, FOREVER, is_dated_sql, micros
from riskops.spec.cohort import EventBoundary, Index
from riskops.spec.outcome import OutcomeSpec
from riskops.stats.outcomes import COMPETING, EVENT, NONE, Outcomes


@dataclass(frozen=True)
class EventsOutcome:
    """The outcome, with each set of concepts replaced by its members."""

    spec: OutcomeSpec
    parts: Mapping[str, Tag]
    competing: Tag
    reports: Tag
    until: EventBoundary | None
    index: Index

    @property
    def reads(self) -> list[TagColumn]:
        reads = [((name,), "time") for members in self.parts.values() for name in members]
        until = [(self.until.event, "end_time")] if self.until else []
        return [*reads, *until, *((tag, "time") for tag in (self.competing, self.reports) if tag)]

    def read(
        self, tagged: TaggedEvents, times: IndexTimes, attrition: Attrition, findings: list[Finding]
    ) -> tuple[Outcomes, dict[str, Bools]]:
        """`attrition` covers just these index times, and loses those whose outcome cannot count."""
        spec, t, never = self.spec, times["t"], np.full(len(times), FOREVER)
        firsts, on_index_day = {}, np.zeros(len(times), dtype=bool)
        for name in {name for members in self.parts.values() for name in members}:
            is_fatal = self._is_fatal(tagged, name)
            firsts[name] = _next(tagged, EventBoundary(event=(name,)), times, is_fatal)
            if not is_fatal:
                on_index_day |= (_earliest(firsts[name]) <= t) & (firsts[name] < FOREVER)
                on_index_day |= self._on_a_dated_index(tagged, name, times)
        event = np.minimum.reduce(list(firsts.values()))
        competing = never if spec.competing == "none" else times["death"]
        if self.competing:
            competing = np.minimum(
                competing, _next(tagged, EventBoundary(event=self.competing), times)
            )
        closes = _next(tagged, self.until, times) if self.until else never
        stop = np.minimum.reduce([competing, closes, times["death"]])
        # A tie goes to the outcome, and a dated outcome ties with anything on its day.
        happened = (event < FOREVER) & (_earliest(event) <= stop)
        ruled_out = (competing < FOREVER) & (competing <= stop)
        closed = (closes < FOREVER) & (closes <= stop)
        is_timed = spec.type == "time_to_event"
        status = np.where(
            happened, EVENT, np.where(ruled_out | (closed & is_timed), COMPETING, NONE)
        )
        end = np.select(
            [happened, status == COMPETING, closed],
            [np.minimum(event, stop), stop, FOREVER],
            np.minimum(times["period_end"], stop),
        )
        attrition.remove_if_any(Exclusion.UNTIL_PASSED, self._has_closed(tagged, times))
        attrition.remove_if_any(Exclusion.OUTCOME_ON_INDEX_DAY, on_index_day)
        early = happened & (end - t <= micros(spec.after))
        attrition.remove_if_any(Exclusion.OUTCOME_BEFORE_WINDOW, early)
        window = micros(spec.window)
        outcomes = Outcomes.within(status, (end - t) / DAY, window / DAY, is_timed)
        if self.reports:
            reported = _next(tagged, EventBoundary(event=self.reports), times) <= t + window
            attrition.remove(Exclusion.NO_RESULT, ~reported & ~outcomes.event)
        rule = spec.incomplete_follow_up or "weight"
        ended_early = np.minimum(competing, closes) > t + window
        ended_early &= times["period_end"] < t + window
        outcomes = apply_follow_up_rule(outcomes, rule, ended_early, attrition, findings)
        unobserved = attrition.kept & outcomes.event & (_earliest(end) > times["period_end"])
        unobserved &= end > t + 1  # Not a death on the index day, which is put just after it.
        if rule == "weight" and unobserved.any():
            count = int(unobserved.sum())
            message = (
                f"{show_count(count)} outcomes come after observation ended. They "
                "count, so risks are too high; observation should run as long as outcomes are seen."
            )
            findings.append(Finding.of(FindingCode.OUTCOME_AFTER_OBSERVATION, message, count))
        parts = {
            part: outcomes.event & np.any([firsts[name] == event for name in members], axis=0)
            for part, members in self.parts.items()
        }
        return outcomes, parts if len(parts) > 1 else {}

    def _on_a_dated_index(self, tagged: TaggedEvents, name: str, times: IndexTimes) -> Bools:
        """An outcome on the day of a dated admission may have come before it or after it."""
        index = self.index
        if index.at == "end" or index.offset or not ((times["t"] + 1) % DAY == 0).any():
            return np.zeros(len(times), dtype=bool)
        own = among("code_id", tagged.codes[index.event] if index.event else ())
        test = f"t = origin AND {is_dated_sql('t')} AND time BETWEEN t - {DAY - 1} AND t"
        return _rows_with(tagged, (name,), times, f"bool_or({test} AND NOT {own})")

    def _has_closed(self, tagged: TaggedEvents, times: IndexTimes) -> Bools:
        """Whether `until` came between the index event and the index time, as a discharge can."""
        if not self.until:
            return np.zeros(len(times), dtype=bool)
        test = "bool_or(time > origin AND time <= t)"
        if self.until.at == "end":
            since = ">" if self.index.at == "end" else ">="
            goes_on = "bool_or(time <= t AND end_time > t)"
            test = f"bool_or(end_time {since} origin AND end_time <= t) AND {goes_on} IS NOT TRUE"
        return _rows_with(tagged, self.until.event, times, test)

    @staticmethod
    def _is_fatal(tagged: TaggedEvents, name: str) -> bool:
        query = f"SELECT DISTINCT code_id FROM {tagged.of((name,))}"
        return all(tagged.source.codes[i].domain == "death" for (i,) in tagged.source.db.run(query))


def _rows_with(tagged: TaggedEvents, tag: Tag, times: IndexTimes, test: str) -> Bools:
    """The rows whose patient's events pass an aggregate test."""
    rows = times.table.select(["subject", "t", "origin"]).append_column(
        "row", [np.arange(len(times))]
    )
    with tagged.source.db.borrowed(rows) as relation:
        found = tagged.source.db.table(
            f"""SELECT row FROM {relation} JOIN {tagged.of(tag)} USING (subject)
            GROUP BY row HAVING {test}"""
        )
    return np.isin(np.arange(len(times)), found.column(0).to_numpy())


def _earliest(times: Ints) -> Ints:
    return np.where((times + 1) % DAY == 0, times + 1 - DAY, times)


def _next(
    tagged: TaggedEvents, moment: EventBoundary, times: IndexTimes, is_fatal: bool = False
) -> Ints:
    """For each row, the first such moment after its index time."""
    when = follows_sql("moment", "t") if is_fatal else "moment"
    found = tagged.source.db.table(
        f"""SELECT row, min({when}) FROM {times.relation}
        JOIN {moments_sql(tagged, moment)} USING (subject)
        WHERE {when} > t GROUP BY row"""
    )
    first = np.full(len(times), FOREVER)
    first[found.column(0).to_numpy()] = found.column(1).to_numpy()
    return first
