"""What the metrics share."""

from abc import ABC, abstractmethod
from typing import Any, TypeVar

from evidently import Dataset
from evidently.core.metric_types import SingleValue, SingleValueCalculation, SingleValueMetric
from evidently.core.report import Context
from pydantic.v1 import Field

from riskops.monitoring.results import WindowResults
from riskops.stats.numerics import numeric_context


def unsaved(default: Any = ...) -> Any:
    """A parameter that stays out of snapshots. Evidently would copy it into each one."""
    return Field(default, exclude=True)


class CheckMetric(SingleValueMetric):
    """Runs a family of checks. Its value is the number that alarm; a report holds one of each."""

    def get_fingerprint_parts(self) -> tuple[Any, ...]:
        return ()  # Evidently cannot hash a model or a profile.


M = TypeVar("M", bound=CheckMetric)


class CheckCalculation(SingleValueCalculation[M], ABC):
    """`results` holds more than a snapshot may: only the value and the widgets are saved."""

    results: WindowResults

    @abstractmethod
    def check(self, context: Context, current: Dataset) -> tuple[WindowResults, list[Any]]:
        """The results, and the widgets that show them."""

    def calculate(
        self, context: Context, current_data: Dataset, reference_data: Dataset | None
    ) -> SingleValue:
        with numeric_context():
            self.results, widgets = self.check(context, current_data)
        result = self.result(len(self.results.alarms))
        result.widget = widgets
        return result


def results_of(context: Context, metric: CheckMetric) -> WindowResults:
    """Of a metric that the report has already run."""
    calculation: object = context.get_metric(metric.metric_id)
    assert isinstance(calculation, CheckCalculation)
    return calculation.results
