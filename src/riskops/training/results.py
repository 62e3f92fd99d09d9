"""What training hands on."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from riskops.core.arrays import Bools, Floats, Ints
from riskops.core.findings import Finding
from riskops.model import RiskModel
from riskops.model.tuning import CurvePoint, SearchResult


@dataclass(frozen=True)
class HeldOut:
    """Predictions by models that never saw the rows. With repeats, a row appears once in each."""

    rows: Ints
    """Positions in the dataset."""
    fold: Ints
    repeat: Ints
    risk: Floats
    flags: dict[str, Bools]
    baseline_risks: dict[str, Floats]
    """Each baseline as a risk: its own, or its points mapped on other rows; else NaN."""
    algorithms: dict[str, Floats] = field(default_factory=dict)
    """Where several algorithms competed, the risks from the best trial of each."""
    disagreement: float = 0.0
    """Between the models that gave the risks, from 0 to 1. It widens the intervals."""
    horizons: dict[str, Floats] = field(default_factory=dict)
    """The risks by each earlier horizon."""

    def fold_sides(self) -> Iterator[tuple[Bools, Bools]]:
        """For each fold, its own rows and those of the other folds of its repeat."""
        for repeat, fold in np.unique([self.repeat, self.fold], axis=1).T:
            same = self.repeat == repeat
            yield same & (self.fold == fold), same & (self.fold != fold)


@dataclass(frozen=True)
class Training:
    model: RiskModel
    development: Ints
    """The rows that the model was fitted to."""
    outer: HeldOut
    """From the outer folds of the development rows."""
    holdout: HeldOut | None
    """From the final model, if rows were held out."""
    folds: tuple[SearchResult, ...]
    final: SearchResult
    curves: tuple[CurvePoint, ...] = ()
    agreement: float | None = None
    """Of the features' importance on the first outer fold's training and test rows."""
    findings: tuple[Finding, ...] = ()
    """What a reviewer should know about how the model was fitted."""
    fold_times: dict[str, tuple[float, float]] = field(default_factory=dict, compare=False)
    """When each outer fold started and ended, in Unix seconds. It is never sealed."""

    @property
    def test_predictions(self) -> HeldOut:
        """The predictions that the evidence rests on."""
        return self.holdout or self.outer
