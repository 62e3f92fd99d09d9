"""Counting who leaves the cohort, and why."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from riskops.cohort.definition import Criterion
from riskops.core.arrays import Bools, Ints
from riskops.core.frozen import Frozen
from riskops.core.masking import masked, show_count


class AttritionStep(Frozen):
    """One line of the attrition table. A count is None where it is masked."""

    name: str
    removed: int | None
    remaining: int | None
    unknown: int | None = 0
    """Rows for which the criterion was unknown: it fails an `include`, and passes an `exclude`."""


class Attrition:
    """The rows still in the cohort, and the steps so far."""

    def __init__(self, start: str, rows: int) -> None:
        self.kept: Bools = np.ones(rows, dtype=bool)
        self.steps = [AttritionStep(name=start, removed=0, remaining=masked(rows))]

    def remove(self, name: str, leaving: Bools, unknown: Bools | None = None) -> None:
        before, self.kept = self.kept, self.kept & ~leaving
        step = AttritionStep(
            name=name,
            removed=masked(int((before & leaving).sum())),
            remaining=masked(int(self.kept.sum())),
            unknown=0 if unknown is None else masked(int((before & unknown).sum())),
        )
        self.steps.append(step)

    def remove_if_any(self, name: str, leaving: Bools) -> None:
        """Like `remove`, for a built-in rule that deserves a line only where it bites."""
        if (self.kept & leaving).any():
            self.remove(name, leaving)

    def narrow(self) -> Ints:
        """Forget the rows that have left, and give the positions of the others."""
        positions = np.flatnonzero(self.kept)
        self.kept = self.kept[positions]
        return positions

    def apply(self, criteria: Iterable[Criterion], values: pa.Table) -> None:
        for criterion in criteria:
            label = criterion.rule.replace("_", " ")
            self.remove(f"{label}: {criterion.name}", *criterion.judge(values))


def show_attrition(steps: Sequence[AttritionStep]) -> str:
    """The table as plain text, for error messages."""
    width = max(len(step.name) for step in steps)
    return "\n".join(
        f"  {step.name:<{width}}  {show_count(step.remaining):>11} remain"
        + (f" ({show_count(step.unknown)} unknown)" if step.unknown != 0 else "")
        for step in steps
    )
