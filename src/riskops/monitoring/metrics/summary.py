"""Metrics derived from the others: their total, a point for each trend and a test for each check.

Snapshots and dashboards store the type aliases, `group` and `label`, so those must not change.
"""

from functools import cached_property
from typing import Any

from evidently import Dataset
from evidently.core.container import MetricContainer
from evidently.core.metric_types import (
    MetricTest,
    MetricTestResult,
    SingleValue,
    SingleValueCalculation,
    SingleValueMetric,
)
from evidently.core.report import Context

from riskops.monitoring.alerts import resolves
from riskops.monitoring.check_result import CheckResult
from riskops.monitoring.metrics.base import CheckCalculation, CheckMetric, results_of, unsaved
from riskops.monitoring.results import WindowResults
from riskops.monitoring.widgets import script_safe

TREND_POINT = "evidently:metric_v2:Figure"
_STATUS = {"alert": "FAIL", "ok": "SUCCESS", "unsure": "WARNING", "too little data": "WARNING"}


class AllChecks(CheckMetric):
    """The results of every other `CheckMetric` in the report, which must come before it."""

    version: str = unsaved("")
    own: Any = unsaved(None)
    """Results that were worked out with the window."""
    unresolved: Any = unsaved(None)
    """The alerts of earlier checks, as `alerts.unresolved_rows` gives them."""


class AllChecksCalculation(CheckCalculation[AllChecks]):
    def display_name(self) -> str:
        return "Alerts"

    def check(self, context: Context, current: Dataset) -> tuple[WindowResults, list[Any]]:
        metrics = (m for m in context.configuration.metrics if isinstance(m, CheckMetric))
        parts = (results_of(context, m) for m in metrics if not isinstance(m, AllChecks))
        return WindowResults.merged([self.metric.own or WindowResults(), *parts]), []

    @cached_property
    def checks(self) -> dict[tuple[str, str], CheckResult]:
        """By group and label, alarms first. Sparse features, being many, are listed if not ok."""
        others = (each for each in self.results.checks if each.state != "alert")
        return {
            (_trend_group(each), script_safe(each.variable)): each
            for each in [*self.results.alarms, *others]
            if (each.topic, each.state) != ("sparse", "ok")
        }

    @cached_property
    def points(self) -> dict[tuple[str, str], float]:
        found = {(each.topic, each.variable): each for each in self.results.checks}
        unresolved = {(each.topic, each.variable) for each in self.results.alarms} | {
            key
            for key, rows in (self.metric.unresolved or {}).items()
            if not (key in found and resolves(found[key], rows))
        }
        number = self.metric.version.rpartition("/")[2]
        headline = {"alerts": float(len(unresolved)), "version": float(number or 0)}
        headline |= self.results.gauges | self.results.limits
        sizes = {key: round(each.size, 1) for key, each in self.checks.items()}
        return {(name, name): value for name, value in headline.items()} | sizes


class TrendPoint(SingleValueMetric):
    """A headline metric, or one check's effect size as a multiple of its limit."""

    class Config:
        type_alias = TREND_POINT

    group: str
    label: str


class TrendPointCalculation(SingleValueCalculation[TrendPoint]):
    def display_name(self) -> str:
        return self.metric.label

    def calculate(
        self, context: Context, current_data: Dataset, reference_data: Dataset | None
    ) -> SingleValue:
        result = self.result(_all_checks(context).points[self.metric.group, self.metric.label])
        result.widget = []
        return result


class CheckTest(MetricTest):
    """Fails on significance and effect size together. Evidently's own tests see only a value."""

    class Config:
        type_alias = "evidently:test_v2:Verdict"

    def to_test(self) -> Any:
        def test(context: Context, point: TrendPointCalculation, _: SingleValue) -> Any:
            check = _all_checks(context).checks[point.metric.group, point.metric.label]
            text = check.text if check.state == "alert" else f"{check.text} ({check.state})"
            return MetricTestResult(
                id="riskops",
                name=f"{check.kind}: {point.metric.label}",
                description=script_safe(text),
                status=_STATUS[check.state],
                metric_config=point.to_metric_config(),  # type: ignore[no-untyped-call]
                test_config={},
            )

        return test


class TrendPoints(MetricContainer):
    """It follows `AllChecks` in a report."""

    def generate_metrics(self, context: Context) -> list[Any]:
        found = _all_checks(context)
        return [
            TrendPoint(
                group=group, label=label, tests=[CheckTest()] * ((group, label) in found.checks)
            )
            for group, label in found.points
        ]


_ALL_CHECKS = AllChecks().metric_id


def _all_checks(context: Context) -> AllChecksCalculation:
    calculation: object = context.get_metric(_ALL_CHECKS)
    assert isinstance(calculation, AllChecksCalculation)
    return calculation


def _trend_group(check: CheckResult) -> str:
    """The dashboard draws a line only for what has moved."""
    return f"{'moved' if check.state in ('alert', 'unsure') else 'steady'} {check.topic}"
