"""Running the checks as an Evidently report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from evidently import Dataset, Report, Run

from riskops.artifact.bundle import Bundle
from riskops.monitoring import widgets
from riskops.monitoring.datasets import (
    AdditionalData,
    current_dataset,
    traffic_dataset,
    window_datasets,
)
from riskops.monitoring.metrics.base import CheckMetric, results_of
from riskops.monitoring.metrics.drift import ExpectedPerformance, VariableDrift
from riskops.monitoring.metrics.performance import OutcomePerformance
from riskops.monitoring.metrics.summary import AllChecks, TrendPoints
from riskops.monitoring.metrics.traffic import PredictionTraffic
from riskops.monitoring.results import WindowResults
from riskops.monitoring.window import Window


@dataclass(frozen=True)
class MonitoringRun:
    title: str
    results: WindowResults
    run: Run

    def snapshot(self) -> Run:
        """The run under a summary. Notes on delivery come after the run, so this is done last."""
        model = self.run.to_snapshot_model()
        model.widgets = [*widgets.summary(self.title, self.results), *model.widgets]
        return Run.load_model(model)


def run_report(
    title: str,
    metrics: Sequence[CheckMetric],
    current: Dataset,
    additional: Mapping[str, Dataset],
    now: datetime,
) -> MonitoringRun:
    report = Report([*metrics, total := AllChecks(), TrendPoints()])
    run = report.run(current, None, dict(additional), timestamp=now, name=title, tags=[title])
    return MonitoringRun(title, results_of(run.context, total), run)


def check_window(
    title: str,
    window: Window | None,
    bundle: Bundle,
    now: datetime,
    traffic: tuple[PredictionTraffic, np.ndarray] | None = None,
) -> MonitoringRun:
    """`window` is None if no row is in the cohort. `traffic` comes with the times of logging."""
    model, settings = bundle.model, bundle.spec.monitoring
    metrics: list[CheckMetric] = [
        VariableDrift(
            profile=bundle.profile,
            cutoffs=model.cutoffs,
            model=model,
            since=window.since if window else None,
            least_shift=settings.least_shift,
        )
    ]
    if window:
        current, additional = window_datasets(window, model)
        performance = OutcomePerformance(
            cutoffs=model.cutoffs,
            outcome_window=window.observed.outcomes.window,
            time_to_event=window.observed.outcomes.timed,
            least_miscalibration=settings.least_miscalibration,
            subgroups=tuple(window.subgroups),
            comparators=tuple(each.name for each in window.comparators),
        )
        metrics += [performance, ExpectedPerformance(cutoffs=model.cutoffs)]
    else:
        current, additional = current_dataset({}, np.empty(0), np.empty(0, np.int64)), {}
    if traffic:
        metrics.append(traffic[0])
        additional[AdditionalData.TRAFFIC] = traffic_dataset(traffic[1])
    checked = run_report(title, metrics, current, additional, now)
    checked.results.notes[:0] = window.notes if window else ()
    return checked
