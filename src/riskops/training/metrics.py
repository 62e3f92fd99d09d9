"""What the inner folds can optimise."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import average_precision_score

from riskops.core.arrays import Bools, Floats
from riskops.stats.calibration import brier
from riskops.stats.discrimination import auroc


@dataclass(frozen=True)
class Metric:
    kernel: Callable[[Bools, Floats, Floats], float]
    sign: int
    """1 where lower is better, and -1 where higher is."""


def log_loss(event: Bools, risk: Floats, weight: Floats) -> float:
    chance = np.where(event, risk, 1 - risk)
    return float(np.average(-np.log(np.maximum(chance, 1e-12)), weights=weight))


METRICS = {
    "log_loss": Metric(log_loss, 1),
    "brier": Metric(lambda *rows: brier(*rows).value, 1),
    "auroc": Metric(lambda *rows: auroc(*rows).value, -1),
    "average_precision": Metric(
        lambda event, risk, weight: average_precision_score(event, risk, sample_weight=weight), -1
    ),
}
