"""The metric of how many predictions arrive."""

from datetime import datetime, timedelta
from typing import Any

from evidently import Dataset
from evidently.core.report import Context

from riskops.monitoring.datasets import AdditionalData, read_columns
from riskops.monitoring.metrics.base import CheckCalculation, CheckMetric, unsaved
from riskops.monitoring.results import WindowResults
from riskops.monitoring.traffic import check_silence, check_volume


class PredictionTraffic(CheckMetric):
    """Silence and volume, from the traffic dataset."""

    now: datetime = unsaved()
    watched_since: datetime = unsaved()
    max_silence: timedelta | None = unsaved(None)


class PredictionTrafficCalculation(CheckCalculation[PredictionTraffic]):
    def display_name(self) -> str:
        return "Traffic alerts"

    def check(self, context: Context, current: Dataset) -> tuple[WindowResults, list[Any]]:
        dataset = context.additional_data[AdditionalData.TRAFFIC]
        logged, counts = read_columns(dataset, ["logged_at", "count"])
        metric = self.metric
        silence = check_silence(logged, metric.now, metric.watched_since, metric.max_silence)
        return WindowResults(checks=[silence, check_volume(logged, metric.now, counts)]), []
