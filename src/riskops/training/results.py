"""What training hands on."""

from dataclasses import dataclass, field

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
