"""Reading the outcome from a table's own columns."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np
import pyarrow as pa

from riskops.cohort.attrition import Attrition, Exclusion
from riskops.cohort.checks.observation import MAX_UNEXPLAINED
from riskops.cohort.compiler import CONDITION, Compiler, SpecExpression
from riskops.cohort.dataset import Rows
from riskops.cohort.follow_up import apply_follow_up_rule
from riskops.cohort.plan import truth
from riskops.core.arrays import Bools, Floats
from riskops.core.durations import DAY, UNITS
from riskops.core.findings import Finding, FindingCode
from riskops.core.masking import SMALLEST_COUNT, show_count
from riskops.core.names import name_key
from riskops.spec.outcome import CompetingColumns, OutcomeSpec
from riskops.stats.outcomes import COMPETING, NONE, Outcomes

_DEATH_DATE = re.compile(
    r"dod|(date_?of_?)?(death|died|deceased)(_?(date|time|datetime|dt|on|at))?"
)
_TIME_TO = re.compile(r"(time|hours|days|weeks|months|years)_?(to|until)(?!tal)_?(\w+)")


@dataclass(frozen=True)
class TableOutcome:
    """The columns that hold the outcome's expressions."""

    spec: OutcomeSpec
    events: tuple[str, ...]
    time: str | None
    competing: tuple[str, str] | None
    observed_until: date | None

    @classmethod
    def stated_in(cls, compiler: Compiler) -> Self:
        spec = compiler.spec.outcome

        def condition(text: str, *path: str | int) -> str:
            return compiler.state(SpecExpression(("outcome", *path), text, CONDITION))

        def time(text: str, section: str) -> str:
            return compiler.state(SpecExpression(("outcome", section, "time"), text, ("number",)))

        competing = spec.competing
        return cls(
            spec,
            events=tuple(condition(text, "event", i) for i, text in enumerate(spec.event)),
            time=time(spec.follow_up.time, "follow_up") if spec.follow_up else None,
            competing=(
                condition(competing.event, "competing", "event"),
                time(competing.time, "competing"),
            )
            if isinstance(competing, CompetingColumns)
            else None,
            observed_until=compiler.spec.table.observed_until,
        )

    @property
    def columns(self) -> list[str]:
        return [*self.events, *([self.time] if self.time else []), *(self.competing or ())]

    def read(
        self, rows: Rows, sources: set[str], attrition: Attrition, findings: list[Finding]
    ) -> tuple[Outcomes, dict[str, Bools]]:
        """Every row's outcome, and the parts of a composite. Rows without one leave the cohort.

        `sources` are the variables that the outcome is worked out from.
        """
        values, window = rows.values, self.spec.window / DAY
        true, unknown = zip(*(truth(values, column) for column in self.events), strict=True)
        event = np.logical_or.reduce(true)
        attrition.remove_if_any(Exclusion.DEAD, _dead(rows))
        time = self._days(values, self.time) if self.time else np.full(len(event), window)
        blank = ~event & np.logical_or.reduce(unknown)
        if self.spec.blank == "no_event":
            time = np.where(~event & np.isnan(time), np.inf, time)
        else:
            if self.spec.blank is None:
                findings += _unexplained((blank | (~event & np.isnan(time)))[attrition.kept])
            attrition.remove_if_any(Exclusion.OUTCOME_UNKNOWN, blank)
        if self.time is None:
            findings += _remove_earlier_events(values, sources, event, attrition)
            attrition.remove_if_any(Exclusion.WINDOW_OPEN, self._days_observed(rows) < window)
            outcomes = Outcomes.binary(event, window)
        else:
            outcomes = self._timed(rows, event, time, attrition)
            rule = self.spec.incomplete_follow_up or "weight"
            # A table does not say how long a case would have stayed under observation, so its
            # `exclude` spares the cases.
            rule = "exclude_non_cases" if rule == "exclude" else rule
            outcomes = apply_follow_up_rule(outcomes, rule, outcomes.censored, attrition, findings)
        parts = {
            text: part & outcomes.event for text, part in zip(self.spec.event, true, strict=True)
        }
        return outcomes, parts if len(parts) > 1 else {}

    def _timed(self, rows: Rows, event: Bools, time: Floats, attrition: Attrition) -> Outcomes:
        spec, values, status = self.spec, rows.values, event.astype(np.int64)
        attrition.remove_if_any(Exclusion.FOLLOW_UP_UNKNOWN, np.isnan(time))
        if self.competing:
            competing, when = (
                truth(values, self.competing[0])[0],
                self._days(values, self.competing[1]),
            )
            attrition.remove_if_any(Exclusion.COMPETING_TIME_UNKNOWN, competing & np.isnan(when))
            first = competing & np.where(event, when < time, when <= time)
            status, time = np.where(first, COMPETING, status), np.where(first, when, time)
        early = Exclusion.OUTCOME_BEFORE_WINDOW
        attrition.remove_if_any(early, (status == 1) & (time <= spec.after / DAY))
        attrition.remove_if_any(
            Exclusion.COMPETING_BEFORE_INDEX, (status == COMPETING) & (time < 0)
        )
        observed = self._days_observed(rows)
        status, time = np.where(time > observed, NONE, status), np.minimum(time, observed)
        attrition.remove_if_any(Exclusion.FOLLOW_UP_BEFORE_INDEX, time < 0)
        return Outcomes.within(status, time, spec.window / DAY, spec.type == "time_to_event")

    def _days_observed(self, rows: Rows) -> Floats:
        if self.observed_until is None:
            return np.full(len(rows), np.inf)
        day = np.timedelta64(1, "D")
        times = rows.index_time.to_numpy(zero_copy_only=False)
        end = np.datetime64(self.observed_until) + day - np.timedelta64(1, "us")
        return np.asarray((end - times) / day)

    def _days(self, values: pa.Table, column: str) -> Floats:
        assert self.spec.follow_up is not None
        # Rounding keeps 720 hours from falling a hair short of 30 days.
        days: Floats = values[column].to_numpy() * (UNITS[self.spec.follow_up.unit] / DAY)
        return days.round(9)


def _unexplained(blank: Bools) -> list[Finding]:
    if (count := int(blank.sum())) <= MAX_UNEXPLAINED * len(blank):
        return []
    message = (
        f"The outcome, or its time, is blank in {show_count(count)} rows, which would leave the "
        "cohort. If blank means that nothing happened, the risks would be far too high: state "
        "`outcome.blank: no_event`. If nobody knows what happened, state `outcome.blank: unknown`."
    )
    return [Finding.blocking(FindingCode.OUTCOME_BLANK, message, count)]


def _dead(rows: Rows) -> Bools:
    """The rows whose date of death is on a day before their index time."""
    dead = np.zeros(len(rows), dtype=bool)
    for column in rows.values.schema:
        if pa.types.is_timestamp(column.type) and _DEATH_DATE.fullmatch(name_key(column.name)):
            index = rows.index_time.to_numpy(zero_copy_only=False).astype("datetime64[D]")
            dead |= rows.values[column.name].to_numpy().astype("datetime64[D]") < index
    return dead


def _remove_earlier_events(
    values: pa.Table, sources: set[str], event: Bools, attrition: Attrition
) -> list[Finding]:
    """`days_to_death <= 365` also holds for a death before the index time."""
    findings = []
    for name in sorted(sources):
        found = _TIME_TO.fullmatch(name_key(name))
        if not (found and pa.types.is_floating(values[name].type)):
            continue
        times = values[name].to_numpy()
        earlier = attrition.kept & event & (times < 0)
        count, total = int(earlier.sum()), int(attrition.kept.sum())
        if count >= max(SMALLEST_COUNT, MAX_UNEXPLAINED * total) and np.ptp(times[earlier]) == 0:
            message = (
                f"`{name}` has one negative value in {show_count(count)} rows, which would leave "
                "the cohort. If it means never, list it under `data.missing`."
            )
            findings.append(Finding.blocking(FindingCode.LIKELY_MISSING_CODE, message, count))
        is_death = _DEATH_DATE.fullmatch(found[3])
        attrition.remove_if_any(
            Exclusion.DEAD if is_death else Exclusion.OUTCOME_BEFORE_WINDOW, earlier
        )
    return findings
