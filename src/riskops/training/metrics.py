"""What the inner folds can optimise."""

from collections.abc import Callable
from dataclasses import dataclass

from riskops.core.arrays import Floats
from riskops.model.calibration import log_loss
from riskops.stats.calibration import brier
from riskops.stats.discrimination import auroc, average_precision, ranks


@dataclass(frozen=True)
class Metric:
    compute: Callable[[Floats, Floats, Floats], float]
    sign: int
    """1 where lower is better, and -1 where higher is."""


def _average_precision(event: Floats, risk: Floats, weight: Floats) -> float:
    return average_precision(event, ranks(risk), weight).value


METRICS = {
    "log_loss": Metric(log_loss, 1),
    "brier": Metric(lambda *rows: brier(*rows).value, 1),
    "auroc": Metric(lambda *rows: auroc(*rows).value, -1),
    "average_precision": Metric(_average_precision, -1),
}
