"""Reading the outcome from a table's own columns."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from riskops.cohort.attrition import Attrition, Exclusion
from riskops.cohort.compiler import CONDITION, Compiler, SpecExpression
from riskops.cohort.follow_up import apply_follow_up_rule
from riskops.cohort.plan import truth
from riskops.core.arrays import Bools, Floats
from riskops.core.durations import DAY, UNITS
from riskops.core.findings import Finding
from riskops.spec.outcome import CompetingColumns, OutcomeSpec
from riskops.stats.outcomes import COMPETING, Outcomes


@dataclass(frozen=True)
class TableOutcome:
    """The columns that hold the outcome's expressions."""

    spec: OutcomeSpec
    events: tuple[str, ...]
    time: str | None
    competing: tuple[str, str] | None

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
        )

    @property
    def columns(self) -> list[str]:
        return [*self.events, *([self.time] if self.time else []), *(self.competing or ())]

    def read(
        self, values: pa.Table, attrition: Attrition, findings: list[Finding]
    ) -> tuple[Outcomes, dict[str, Bools]]:
        """Every row's outcome, and the parts of a composite. Rows without one leave the cohort."""
        true, unknown = zip(*(truth(values, column) for column in self.events), strict=True)
        event = np.logical_or.reduce(true)
        attrition.remove_if_any(Exclusion.OUTCOME_UNKNOWN, ~event & np.logical_or.reduce(unknown))
        if self.time is None:
            outcomes = Outcomes.binary(event, self.spec.window / DAY)
        else:
            outcomes = self._timed(values, event, self._days(values, self.time), attrition)
            rule = self.spec.incomplete_follow_up or "weight"
            # A table does not say how long a case would have stayed under observation, so its
            # `exclude` spares the cases.
            rule = "exclude_non_cases" if rule == "exclude" else rule
            outcomes = apply_follow_up_rule(outcomes, rule, outcomes.censored, attrition, findings)
        parts = {
            text: part & outcomes.event for text, part in zip(self.spec.event, true, strict=True)
        }
        return outcomes, parts if len(parts) > 1 else {}

    def _timed(
        self, values: pa.Table, event: Bools, time: Floats, attrition: Attrition
    ) -> Outcomes:
        spec, status = self.spec, event.astype(np.int64)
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
        attrition.remove_if_any(Exclusion.FOLLOW_UP_BEFORE_INDEX, time < 0)
        return Outcomes.within(status, time, spec.window / DAY, spec.type == "time_to_event")

    def _days(self, values: pa.Table, column: str) -> Floats:
        assert self.spec.follow_up is not None
        # Rounding keeps 720 hours from falling a hair short of 30 days.
        days: Floats = values[column].to_numpy() * (UNITS[self.spec.follow_up.unit] / DAY)
        return days.round(9)
