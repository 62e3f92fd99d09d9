"""What the inner folds can optimise."""

from collections.abc import Callable
from dataclasses import dataclass

from riskops.core.arrays import Bools, Floats
from riskops.model.calibration import log_loss
from riskops.stats.calibration import brier
from riskops.stats.discrimination import auroc


@dataclass(frozen=True)
class Metric:
    compute: Callable[[Bools, Floats, Floats], float]
    sign: int
    """1 where lower is better, and -1 where higher is."""


def _average_precision(event: Bools, risk: Floats, weight: Floats) -> float:
    from sklearn.metrics import average_precision_score

    return float(average_precision_score(event, risk, sample_weight=weight))


METRICS = {
    "log_loss": Metric(log_loss, 1),
    "brier": Metric(lambda *rows: brier(*rows).value, 1),
    "auroc": Metric(lambda *rows: auroc(*rows).value, -1),
    "average_precision": Metric(_average_precision, -1),
}
