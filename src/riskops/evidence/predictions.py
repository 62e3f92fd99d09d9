"""Predictions beside what happened: all that the evidence is worked out from."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from riskops.cohort import Dataset
from riskops.core.arrays import Bools, Floats, Ints
from riskops.stats.outcomes import Outcomes
from riskops.training.results import HeldOut


@dataclass(frozen=True)
class BaselineValues:
    """NaN where the baseline does not apply."""

    name: str
    points: Floats
    """As the baseline gives them. Discrimination uses these."""
    risk: Floats


@dataclass(frozen=True)
class Predictions:
    """With repeated cross-validation a row appears once in each repeat, under the same patient."""

    outcomes: Outcomes
    risk: Floats
    patients: Ints
    repeat: Ints
    baselines: tuple[BaselineValues, ...] = ()
    flags: dict[str, Bools] = field(default_factory=dict)
    subgroups: dict[str, NDArray[np.object_]] = field(default_factory=dict)

    @classmethod
    def held_out(cls, dataset: Dataset, held: HeldOut) -> Self:
        values, definition = dataset.rows.values, dataset.definition
        return cls(
            outcomes=dataset.outcomes[held.rows],
            risk=held.risk,
            patients=dataset.rows.patients[held.rows],
            repeat=held.repeat,
            baselines=tuple(
                BaselineValues(b.name, b.read(values)[held.rows], held.baseline_risks[b.name])
                for b in definition.baselines
            ),
            flags=held.flags,
            subgroups={g.name: g.read(values).to_numpy()[held.rows] for g in definition.subgroups},
        )

    def __getitem__(self, rows: Bools) -> Self:
        return type(self)(
            outcomes=self.outcomes[rows],
            risk=self.risk[rows],
            patients=self.patients[rows],
            repeat=self.repeat[rows],
            baselines=tuple(
                BaselineValues(b.name, b.points[rows], b.risk[rows]) for b in self.baselines
            ),
            flags={name: flags[rows] for name, flags in self.flags.items()},
            subgroups={name: levels[rows] for name, levels in self.subgroups.items()},
        )
