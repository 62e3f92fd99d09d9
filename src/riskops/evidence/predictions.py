"""Predictions with their outcomes: all that the evidence is computed from."""

from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

import numpy as np
import pyarrow as pa

from riskops.core.arrays import Bools, Floats, Ints
from riskops.core.masking import SMALLEST_COUNT, is_small, masked
from riskops.evidence.evidence import GroupCounts
from riskops.stats.performance import Performance
from riskops.stats.sample import Sample

_Group = TypeVar("_Group", bound=GroupCounts)


@dataclass(frozen=True)
class BaselineValues:
    """NaN where the baseline does not apply."""

    name: str
    points: Floats
    """As the baseline gives them. Discrimination uses these."""
    risk: Floats
    disagreement: float = field(default=0.0, kw_only=True)

    def __getitem__(self, rows: Bools | Ints) -> Self:
        return replace(self, points=self.points[rows], risk=self.risk[rows])


@dataclass(frozen=True)
class Flags:
    flagged: Bools
    cutoff: float
    rules_out: bool = False


@dataclass(frozen=True)
class Levels:
    """A label for each row, as its position among the names."""

    names: tuple[str, ...]
    codes: Ints

    @classmethod
    def of(cls, labels: pa.ChunkedArray) -> Self:
        encoded = labels.combine_chunks().dictionary_encode()
        return cls(tuple(encoded.dictionary.to_pylist()), encoded.indices.to_numpy())

    def __getitem__(self, rows: Bools | Ints) -> Self:
        return type(self)(self.names, self.codes[rows])


@dataclass(frozen=True)
class Predictions:
    """With repeated cross-validation a row appears once in each repeat, under the same patient."""

    sample: Sample
    risk: Floats
    repeat: Ints
    baselines: tuple[BaselineValues, ...] = ()
    flags: dict[str, Flags] = field(default_factory=dict)
    subgroups: dict[str, Levels] = field(default_factory=dict)
    parts: dict[str, Bools] = field(default_factory=dict)
    stays: tuple[Ints, Floats] | None = None
    """Each row's stay and its index time in days, where a stay is scored more than once."""
    sites: Levels | None = None
    periods: Levels | None = None
    disagreement: float = 0.0
    """Between the folds' models, if the risks are pooled from several."""

    def __getitem__(self, rows: Bools) -> Self:
        if rows.all():
            return self
        kept = np.flatnonzero(rows)
        return replace(
            self,
            sample=self.sample[kept],
            risk=self.risk[kept],
            repeat=self.repeat[kept],
            baselines=tuple(b[kept] for b in self.baselines),
            flags={name: replace(f, flagged=f.flagged[kept]) for name, f in self.flags.items()},
            subgroups={name: levels[kept] for name, levels in self.subgroups.items()},
            parts={name: part[kept] for name, part in self.parts.items()},
            stays=self.stays and (self.stays[0][kept], self.stays[1][kept]),
            sites=self.sites and self.sites[kept],
            periods=self.periods and self.periods[kept],
        )

    @property
    def performance(self) -> Performance:
        return Performance(self.sample, self.risk, self.risk, self.disagreement)

    def performance_of(self, baseline: BaselineValues) -> Performance:
        return Performance(self.sample, baseline.points, baseline.risk, baseline.disagreement)

    @property
    def once(self) -> Self:
        """Each row once: the first repeat."""
        return self[self.repeat == 0]

    @property
    def event(self) -> Bools:
        return self.sample.event[np.equal(self.repeat, 0)]


def counts(event: Bools) -> dict[str, int | None]:
    """`rows` and `events`, masked, and with no small number of non-events to work out."""
    rows, events = len(event), int(event.sum())
    return {"rows": masked(rows), "events": None if is_small(rows - events) else masked(events)}


def with_complement_masked(groups: dict[str, _Group], event: Bools) -> dict[str, _Group]:
    """Masks one more group's events, if the total less those shown would give a small count."""
    shown = {name: group for name, group in groups.items() if group.events is not None}
    events = int(event.sum()) - sum(group.events or 0 for group in shown.values())
    rows = len(event) - sum(group.rows or 0 for group in shown.values())
    if not (0 < len(shown) < len(groups) and (is_small(events) or is_small(rows - events))):
        return groups
    smallest = min(shown, key=lambda name: shown[name].events or np.inf)
    return groups | {smallest: groups[smallest].model_copy(update={"events": None})}


def has_enough_events(event: Bools) -> bool:
    """Whether there are enough cases and non-cases for any metric to be shown."""
    return bool(min(event.sum(), (~event).sum()) >= SMALLEST_COUNT)
