"""`validation`: how the model is tuned and judged."""

from typing import Literal

from pydantic import Field

from riskops.core.frozen import Frozen

Metric = Literal["log_loss", "brier", "auroc", "average_precision"]


class Validation(Frozen):
    outer: int = Field(5, ge=2, le=100, description="Folds that judge the model.")
    inner: int = Field(3, ge=2, le=100, description="Folds that tune it, inside each outer fold.")
    trials: int = Field(20, ge=1, le=10_000, description="Settings tried for each algorithm.")
    metric: Metric = Field("log_loss", description="What the inner folds optimise.")
    seed: int = Field(0, ge=0, lt=2**31)
