"""Counting who leaves the cohort, and why."""

from collections.abc import Iterable, Sequence
from enum import StrEnum, auto

import numpy as np
import pyarrow as pa

from riskops.cohort.plan import Criterion
from riskops.core.arrays import Bools, Ints
from riskops.core.frozen import Frozen
from riskops.core.masking import masked, show_count


class Exclusion(StrEnum):
    """riskops's own reasons for which a row leaves the cohort. Codes are stored: rename none."""

    NOT_OBSERVED = auto()
    DEAD = auto()
    SHORT_HISTORY = auto()
    NOT_FIRST_ELIGIBLE = auto()
    OUTCOME_UNKNOWN = auto()
    OUTCOME_ON_INDEX_DAY = auto()
    OUTCOME_BEFORE_WINDOW = auto()
    UNTIL_PASSED = auto()
    NO_RESULT = auto()
    FOLLOW_UP_UNKNOWN = auto()
    COMPETING_TIME_UNKNOWN = auto()
    FOLLOW_UP_BEFORE_INDEX = auto()
    FOLLOW_UP_INCOMPLETE = auto()
    NON_CASE_INCOMPLETE = auto()
    LOADED_TWICE = auto()
    INDEX_TIME_IMPOSSIBLE = auto()
    COMPETING_BEFORE_INDEX = auto()
    WINDOW_OPEN = auto()

    def label(self, span: str = "") -> str:
        return _LABELS[self].format(span)


_LABELS = {
    Exclusion.NOT_OBSERVED: "not under observation",
    Exclusion.DEAD: "dead by the index time",
    Exclusion.SHORT_HISTORY: "observed for less than {} before",
    Exclusion.NOT_FIRST_ELIGIBLE: "not the patient's first eligible",
    Exclusion.OUTCOME_UNKNOWN: "outcome unknown",
    Exclusion.OUTCOME_ON_INDEX_DAY: "outcome dated on the day of the index time",
    Exclusion.OUTCOME_BEFORE_WINDOW: "outcome before the window opens",
    Exclusion.UNTIL_PASSED: "`until` came before the index time",
    Exclusion.NO_RESULT: "no result reported in the window",
    Exclusion.FOLLOW_UP_UNKNOWN: "follow-up time unknown",
    Exclusion.COMPETING_TIME_UNKNOWN: "time of the competing event unknown",
    Exclusion.FOLLOW_UP_BEFORE_INDEX: "follow-up ended before the index time",
    Exclusion.FOLLOW_UP_INCOMPLETE: "follow-up incomplete",
    Exclusion.NON_CASE_INCOMPLETE: "follow-up incomplete, no outcome seen",
    Exclusion.LOADED_TWICE: "a copy of an earlier row",
    Exclusion.INDEX_TIME_IMPOSSIBLE: "index time is a placeholder",
    Exclusion.COMPETING_BEFORE_INDEX: "competing event before the index time",
    Exclusion.WINDOW_OPEN: "window still open when observation ended",
}
START = "start"


class AttritionStep(Frozen):
    """One line of the attrition table. A count is None where it is masked."""

    name: str
    """The line's label."""
    code: str
    """`start`, an `Exclusion`, or a criterion's rule: `include`, `exclude`, `development_only`."""
    criterion: str | None = None
    """The name that the spec gives to that criterion."""
    removed: int | None
    remaining: int | None
    unknown: int | None = 0
    """Rows for which the criterion was unknown: it fails an `include`, and passes an `exclude`."""


class Attrition:
    """The rows still in the cohort, and the steps so far."""

    def __init__(self, start: str, rows: int) -> None:
        self.kept: Bools = np.ones(rows, dtype=bool)
        self.steps = [AttritionStep(name=start, code=START, removed=0, remaining=masked(rows))]

    def remove(self, reason: Exclusion, leaving: Bools, span: str = "") -> None:
        self._step(leaving, None, name=reason.label(span), code=reason)

    def remove_if_any(self, reason: Exclusion, leaving: Bools, span: str = "") -> None:
        """Like `remove`, for a rule that gets a line only if it removes a row."""
        if (self.kept & leaving).any():
            self.remove(reason, leaving, span)

    def apply(self, criteria: Iterable[Criterion], values: pa.Table) -> None:
        for each in criteria:
            name = f"{each.rule.replace('_', ' ')}: {each.name}"
            self._step(*each.evaluate(values), name=name, code=each.rule, criterion=each.name)

    def narrow(self) -> Ints:
        """Forget the rows that have left, and give the positions of the others."""
        positions = np.flatnonzero(self.kept)
        self.kept = self.kept[positions]
        return positions

    def _step(self, leaving: Bools, unknown: Bools | None, **naming: str) -> None:
        before, self.kept = self.kept, self.kept & ~leaving
        step = AttritionStep(
            **naming,
            removed=masked(int((before & leaving).sum())),
            remaining=masked(int(self.kept.sum())),
            unknown=0 if unknown is None else masked(int((before & unknown).sum())),
        )
        self.steps.append(step)


def show_attrition(steps: Sequence[AttritionStep]) -> str:
    """The table as plain text, for error messages."""
    width = max(len(step.name) for step in steps)
    return "\n".join(
        f"  {step.name:<{width}}  {show_count(step.remaining):>11} remain"
        + (f" ({show_count(step.unknown)} unknown)" if step.unknown != 0 else "")
        for step in steps
    )
