"""What training hands on."""

from dataclasses import dataclass

from riskops.core.arrays import Bools, Floats, Ints
from riskops.core.frozen import Frozen
from riskops.model import RiskModel


class Trial(Frozen):
    number: int
    algorithm: str
    settings: dict[str, float]
    state: str
    """`complete`, `pruned` or `failed`."""
    score: float | None = None
    """The mean of `validation.metric` over the inner folds that it ran."""


class Search(Frozen):
    """One search: an outer fold's, or the final one on all development rows."""

    name: str
    trials: tuple[Trial, ...]
    best: Trial
    calibration: str
    held_out_score: float | None = None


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

    @property
    def judged(self) -> HeldOut:
        """The predictions that the evidence rests on."""
        return self.holdout or self.outer
