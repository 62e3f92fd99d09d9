"""What training hands on."""

from dataclasses import dataclass, field
from typing import Literal

from riskops.core.arrays import Bools, Floats, Ints
from riskops.core.frozen import Frozen
from riskops.model import RiskModel


class Trial(Frozen):
    number: int
    algorithm: str
    settings: dict[str, int | float]
    state: Literal["complete", "pruned", "failed"]
    score: float | None = None
    """The mean of `validation.metric` over the inner folds; for a pruned trial, projected."""
    error: str | None = None


class Search(Frozen):
    """One search: an outer fold's, or the final one on all development rows."""

    name: str
    trials: tuple[Trial, ...]
    best: Trial
    calibration: str
    held_out_score: float | None = None


class CurvePoint(Frozen):
    """Held-out figures, averaged over the outer folds, with fewer patients or variables."""

    axis: Literal["patients", "variables"]
    size: int
    auroc: float
    log_loss: float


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


@dataclass(frozen=True)
class Training:
    model: RiskModel
    development: Ints
    """The rows that the model was fitted to."""
    outer: HeldOut
    """From the outer folds of the development rows."""
    holdout: HeldOut | None
    """From the final model, if rows were held out."""
    folds: tuple[Search, ...]
    final: Search
    curves: tuple[CurvePoint, ...] = ()
    agreement: float | None = None
    """Of the features' importance on the first outer fold's training and test rows."""
    notes: tuple[str, ...] = ()
    """What a reviewer should know about how the model was fitted."""

    @property
    def judged(self) -> HeldOut:
        """The predictions that the evidence rests on."""
        return self.holdout or self.outer
