"""A review as an Evidently report. Evidently is given only aggregates, so it can embed no row."""

from datetime import datetime
from typing import Any

import pandas as pd
from evidently import Report
from evidently.core.container import MetricContainer
from evidently.core.metric_types import (
    MetricTest,
    MetricTestResult,
    SingleValue,
    SingleValueCalculation,
    SingleValueMetric,
)
from evidently.core.report import Snapshot
from evidently.legacy.tests.base_test import TestStatus

from riskops.core.masking import masked
from riskops.monitoring.review import Review
from riskops.monitoring.widgets import plain, widgets

_STATUS = {"alert": "FAIL", "ok": "SUCCESS", "unsure": "WARNING", "too little data": "WARNING"}


class Verdict(MetricTest):
    """Passes or fails on both evidence and size, where Evidently's own tests see only a value."""

    title: str
    state: str
    text: str

    def to_test(self) -> Any:
        return lambda context, metric, value: MetricTestResult(
            id="riskops",
            name=self.title,
            description=self.text,
            status=TestStatus(_STATUS[self.state]),
            metric_config=metric.to_metric_config(),
            test_config={},
        )


class Figure(SingleValueMetric):
    """One point of a trend. Its fields are the labels that the dashboard selects by."""

    group: str
    label: str


class FigureCalculation(SingleValueCalculation[Figure]):
    def calculate(self, context: Any, current_data: Any, reference_data: Any) -> SingleValue:
        figures = current_data.as_dataframe()
        row = (figures["group"] == self.metric.group) & (figures["label"] == self.metric.label)
        result = self.result(float(figures["value"][row].iloc[0]))
        result.widget = []
        return result

    def display_name(self) -> str:
        return self.metric.label


def gauges(review: Review) -> dict[str, float]:
    """The headline figures. One that is masked or unknown is left out."""
    model = review.evidence.model if review.evidence else {}
    sizes = [each.size for each in review.findings if each.rows and each.state != "too little data"]
    figures: dict[str, float | None] = {
        "rows": masked(review.rows),
        "enough_data": review.is_checked,
        "mean_risk": review.expected.get("event rate"),
        "largest_drift": max(sizes, default=None),
        "outcomes_waiting": review.progress.waiting,
        "outcomes_overdue": review.progress.overdue,
        **{n: model[n].estimate for n in ("oe_ratio", "calibration_slope", "auroc") if n in model},
    }
    return {name: float(value) for name, value in figures.items() if value is not None}


def snapshot(title: str, review: Review, now: datetime) -> Snapshot:
    points: list[tuple[str, str, float]] = [("alerts", "alerts", len(review.alarms))]
    points += [(name, name, value) for name, value in gauges(review).items()]
    metrics: list[Any] = [Figure(group=group, label=label) for group, label, _ in points]
    for each in [*review.alarms, *(f for f in review.findings if f.state != "alert")]:
        if each.topic == "sparse" and each.state == "ok":
            continue
        text = each.message if each.state == "alert" else f"{each.text} ({each.state})"
        label = plain(each.variable)
        verdict = Verdict(title=f"{each.kind}: {label}", state=each.state, text=plain(text))
        # Only what is not plainly well gets a line of its own in the trends.
        group = f"{'steady' if each.state in ('ok', 'too little data') else 'moved'} {each.topic}"
        points.append((group, label, round(each.size, 1)))
        metrics.append(Figure(group=group, label=label, tests=[verdict]))
    frame = pd.DataFrame(points, columns=["group", "label", "value"]).astype({"value": float})
    page = Page(widgets(title, review))
    return Report([page, *metrics]).run(frame, timestamp=now, name=title, tags=[title])


class Page(MetricContainer):
    """The tables and plots above the list of tests."""

    parts: list[Any]

    def __init__(self, parts: list[Any]) -> None:
        self.parts = parts
        super().__init__(include_tests=False)

    def generate_metrics(self, context: Any) -> list[Any]:
        return []

    def render(self, context: Any, child_widgets: Any = None) -> list[Any]:
        return self.parts
