"""Running the checks as an Evidently report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from evidently import Dataset, Report, Run

from riskops.artifact.bundle import Bundle
from riskops.core.durations import DAY
from riskops.core.masking import show_count
from riskops.monitoring import widgets
from riskops.monitoring.alerts import Alert
from riskops.monitoring.datasets import (
    AdditionalData,
    traffic_dataset,
    window_datasets,
)
from riskops.monitoring.metrics.base import CheckMetric, results_of
from riskops.monitoring.metrics.drift import ExpectedPerformance, VariableDrift
from riskops.monitoring.metrics.feeds import StoppedFeeds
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

    def snapshot(self, alerts: Sequence[Alert] = ()) -> Run:
        """The run under a summary. Alerts and notes come after the run, so this is done last."""
        model = self.run.to_snapshot_model()
        model.widgets = [*widgets.summary(self.title, self.results, alerts), *model.widgets]
        return Run.load_model(model)


@dataclass(frozen=True)
class LiveChecks:
    """What only a champion's log is checked for."""

    traffic: PredictionTraffic
    logged_at: np.ndarray
    counts: np.ndarray
    feeds: StoppedFeeds
    unresolved: Mapping[tuple[str, str], int]


def run_report(
    title: str,
    metrics: Sequence[CheckMetric],
    current: Dataset,
    additional: Mapping[str, Dataset],
    now: datetime,
    own: WindowResults | None = None,
    unresolved: Mapping[tuple[str, str], int] | None = None,
) -> MonitoringRun:
    total = AllChecks(version=title, own=own, unresolved=unresolved)
    report = Report([*metrics, total, TrendPoints()])
    run = report.run(current, None, dict(additional), timestamp=now, name=title, tags=[title])
    return MonitoringRun(title, results_of(run.context, total), run)


def check_window(
    title: str, window: Window, bundle: Bundle, now: datetime, live: LiveChecks | None = None
) -> MonitoringRun:
    model, stated, outcome = bundle.model, bundle.spec.monitoring, bundle.spec.outcome
    current, additional = window_datasets(window, model)
    metrics: list[CheckMetric] = [
        VariableDrift(
            profile=bundle.profile,
            cutoffs=model.cutoffs,
            model=model,
            least_shift=stated.least_shift,
        ),
        OutcomePerformance(
            cutoffs=model.cutoffs,
            outcome_window=outcome.window / DAY,
            time_to_event=outcome.type == "time_to_event",
            least_miscalibration=stated.least_miscalibration,
            subgroups=tuple(group.name for group in model.plan.subgroups),
            comparators=window.comparators,
        ),
        ExpectedPerformance(cutoffs=model.cutoffs),
    ]
    if live:
        metrics += [live.traffic, live.feeds]
        additional[AdditionalData.TRAFFIC] = traffic_dataset(live.logged_at, live.counts)
    own = WindowResults(
        checks=list(window.checks),
        progress=window.progress,
        periods=list(window.periods),
        min_factor=stated.least_miscalibration,
        notes=list(window.notes),
    )
    if window.progress.held_back != 0:
        own.notes.append(
            f"{show_count(window.progress.held_back)} outcomes are held back until 9 in 10 of the "
            "predictions around them have one, and enough were followed to the end of the window. "
            "Send `none` for patients without an event."
        )
    unresolved = live.unresolved if live else None
    return run_report(title, metrics, current, additional, now, own, unresolved)
