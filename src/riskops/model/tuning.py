"""What the hyperparameter searches tried, as it is stored with a version."""

from typing import Literal

from riskops.core.frozen import Frozen


class Trial(Frozen):
    number: int
    algorithm: str
    settings: dict[str, int | float]
    state: Literal["complete", "pruned", "failed"]
    score: float | None = None
    """The mean of `validation.metric` over the inner folds; for a pruned trial, projected."""
    error: str | None = None
    """riskops's own message, or else the exception's type. Never a library's text."""


class SearchResult(Frozen):
    """One search: an outer fold's, or the final one on all development rows."""

    name: str
    trials: tuple[Trial, ...]
    best: Trial
    calibration: str
    held_out_score: float | None = None


class CurvePoint(Frozen):
    """Held-out metrics, averaged over the outer folds, with fewer patients or variables."""

    axis: Literal["patients", "variables"]
    size: int
    auroc: float
    log_loss: float
