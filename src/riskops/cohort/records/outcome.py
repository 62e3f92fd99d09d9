"""What happened after each index time."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from riskops.cohort.attrition import Attrition
from riskops.cohort.follow_up import settle_follow_up
from riskops.cohort.records.index import Points, follows_sql, moments_sql
from riskops.cohort.records.taggers import Read
from riskops.cohort.records.tagging import Tag, Tagged
from riskops.core.arrays import Bools, Ints
from riskops.core.masking import show_count
from riskops.sources.records.clock import DAY, FOREVER, micros
from riskops.spec.cohort import Moment
from riskops.spec.outcome import Outcome
from riskops.stats.outcomes import COMPETING, EVENT, NONE, Outcomes


@dataclass(frozen=True)
class RecordsOutcome:
    """The outcome, with each set of concepts replaced by its members."""

    spec: Outcome
    parts: Mapping[str, Tag]
    competing: Tag
    reports: Tag
    until: Moment | None

    @property
    def reads(self) -> list[Read]:
        reads = [((name,), "time") for members in self.parts.values() for name in members]
        until = [(self.until.event, "finish")] if self.until else []
        return [*reads, *until, *((tag, "time") for tag in (self.competing, self.reports) if tag)]

    def read(
        self, tagged: Tagged, points: Points, attrition: Attrition, warnings: list[str]
    ) -> tuple[Outcomes, dict[str, Bools]]:
        """`attrition` covers just these points, and loses those whose outcome cannot count."""
        spec, t, never = self.spec, points["t"], np.full(len(points), FOREVER)
        points.offer(tagged.records)
        times, unplaced = {}, np.zeros(len(points), dtype=bool)
        for name in {name for members in self.parts.values() for name in members}:
            is_fatal = self._is_fatal(tagged, name)
            times[name] = _next(tagged, Moment(event=(name,)), len(t), is_fatal)
            if not is_fatal:
                unplaced |= (_earliest(times[name]) <= t) & (times[name] < FOREVER)
        event = np.minimum.reduce(list(times.values()))
        rival = never if spec.competing == "none" else points["death"]
        if self.competing:
            rival = np.minimum(rival, _next(tagged, Moment(event=self.competing), len(t)))
        closes = _next(tagged, self.until, len(t)) if self.until else never
        stop = np.minimum.reduce([rival, closes, points["death"]])
        # A tie goes to the outcome, and a dated outcome ties with anything on its day.
        happened = (event < FOREVER) & (_earliest(event) <= stop)
        ruled_out = (rival < FOREVER) & (rival <= stop)
        closed = (closes < FOREVER) & (closes <= stop)
        is_timed = spec.type == "time_to_event"
        status = np.select([happened, ruled_out | (closed & is_timed)], [EVENT, COMPETING], NONE)
        end = np.select(
            [happened, status == COMPETING, closed],
            [np.minimum(event, stop), stop, FOREVER],
            np.minimum(points["closed"], stop),
        )
        attrition.remove_if_any("outcome dated on the day of the index time", unplaced)
        early = happened & (end - t <= micros(spec.after))
        attrition.remove_if_any("outcome before the window opens", early)
        window = micros(spec.window)
        outcomes = Outcomes.within(status, (end - t) / DAY, window / DAY, is_timed)
        if self.reports:
            reported = _next(tagged, Moment(event=self.reports), len(t)) <= t + window
            attrition.remove("no result reported in the window", ~reported & ~outcomes.event)
        rule = spec.incomplete_follow_up or "weight"
        ended_early = np.minimum(rival, closes) > t + window
        ended_early &= points["closed"] < t + window
        outcomes = settle_follow_up(outcomes, rule, ended_early, attrition, warnings)
        unobserved = attrition.kept & outcomes.event & (_earliest(end) > points["closed"])
        unobserved &= end > t + 1  # Not a death on the index day, which is put just after it.
        if rule == "weight" and unobserved.any():
            warnings.append(
                f"{show_count(int(unobserved.sum()))} outcomes come after observation ended. They "
                "count, so risks are too high; observation should run as long as outcomes are seen."
            )
        parts = {
            part: outcomes.event & np.any([times[name] == event for name in members], axis=0)
            for part, members in self.parts.items()
        }
        return outcomes, parts if len(parts) > 1 else {}

    @staticmethod
    def _is_fatal(tagged: Tagged, name: str) -> bool:
        query = f"SELECT DISTINCT code_id FROM {tagged.of((name,))}"
        return all(
            tagged.records.codes[i].domain == "death" for (i,) in tagged.records.db.run(query)
        )


def _earliest(times: Ints) -> Ints:
    return np.where((times + 1) % DAY == 0, times + 1 - DAY, times)


def _next(tagged: Tagged, moment: Moment, size: int, is_fatal: bool = False) -> Ints:
    """For each row, the first such moment after its index time."""
    when = follows_sql("moment", "t") if is_fatal else "moment"
    found = tagged.records.db.table(
        f"""SELECT row, min({when}) FROM points JOIN {moments_sql(tagged, moment)} USING (subject)
        WHERE {when} > t GROUP BY row"""
    )
    times = np.full(size, FOREVER)
    times[found.column(0).to_numpy()] = found.column(1).to_numpy()
    return times
