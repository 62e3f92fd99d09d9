"""The metric of performance on the outcomes so far."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from evidently import Dataset
from evidently.core.report import Context

from riskops.core.arrays import Ints
from riskops.core.masking import masked, show_count
from riskops.evidence.assess import assess
from riskops.evidence.predictions import (
    BaselineValues,
    Flags,
    Levels,
    Predictions,
    has_enough_events,
)
from riskops.monitoring import widgets
from riskops.monitoring.calibration import check_calibration, has_enough_follow_up
from riskops.monitoring.datasets import (
    AdditionalData,
    comparator_columns,
    read_columns,
    subgroup_column,
)
from riskops.monitoring.drift import MIN_ROWS
from riskops.monitoring.metrics.base import CheckCalculation, CheckMetric, unsaved
from riskops.monitoring.outcomes import OutcomeProgress, complete_enough
from riskops.monitoring.results import WindowResults
from riskops.stats.estimate import Estimate
from riskops.stats.outcomes import Outcomes
from riskops.stats.sample import Sample
from riskops.stats.smooth import quantile_groups

TREATED = "treated because of a flag"


class OutcomePerformance(CheckMetric):
    """Discrimination, calibration and its sequential test, from the outcomes dataset."""

    cutoffs: Any = unsaved()
    outcome_window: float
    """In the unit of the dataset's `time`."""
    time_to_event: bool
    least_miscalibration: float
    subgroups: tuple[str, ...] = ()
    comparators: tuple[str, ...] = ()
    """The baseline and the challenger."""


class OutcomePerformanceCalculation(CheckCalculation[OutcomePerformance]):
    def display_name(self) -> str:
        return "Calibration alerts"

    def check(self, context: Context, current: Dataset) -> tuple[WindowResults, list[Any]]:
        dataset, results = context.additional_data[AdditionalData.OUTCOMES], WindowResults()
        rows = self._evaluable_rows(dataset, results)
        if len(rows) < MIN_ROWS:
            results.notes.append(f"Too few outcomes to judge calibration: that takes {MIN_ROWS}.")
            return results, []
        p = self._predictions(dataset, rows)
        times, treated = read_columns(dataset, ["index_time", "treated"])
        treated = treated[rows]
        by_treatment = {TREATED: Levels(("no", "yes"), treated * 1)} if treated.any() else {}
        results.evidence = assess(replace(p, subgroups=p.subgroups | by_treatment))
        if by_treatment:
            results.notes.append(f"Patients {TREATED} are left out of the calibration test.")
        if not treated.all():
            when = None if np.isnat(times).any() else times[rows][~treated]
            results.checks += check_calibration(p[~treated], self.metric.least_miscalibration, when)
        results.notes += [
            f"{each.text} So far, chance could explain that."
            for each in results.checks
            if each.state == "unsure" and each.size >= 1 and not each.is_subgroup
        ]
        if not results.evidence.model:
            return results, []
        curve = widgets.calibration_plot(list(_calibration_curve(p)))
        return results, [*curve, *widgets.performance(results.evidence)]

    def _evaluable_rows(self, dataset: Dataset, results: WindowResults) -> Ints:
        """In order of time. `results` gets the counts of the others, and the reasons."""
        names = ["index_time", "closed", "eligible", "arrived"]
        times, closed, eligible, arrived = read_columns(dataset, names)
        due = np.flatnonzero(closed & eligible)
        due = due[np.argsort(times[due], kind="stable")]
        arrived = arrived[due]
        rows: Ints = due[arrived & complete_enough(arrived)]
        if not has_enough_follow_up(self._outcomes(dataset)[rows]):
            results.notes.append("Too few patients have been followed to the end of the window.")
            rows = rows[:0]
        results.progress = OutcomeProgress(
            judged=masked(len(rows)),
            waiting=masked(int((~closed).sum())),
            overdue=masked(int((~arrived).sum())),
            held_back=masked(int(arrived.sum()) - len(rows)),
        )
        if arrived.sum() > len(rows) and not arrived.all():
            results.notes.append(
                f"{show_count(results.progress.held_back)} outcomes are held back until 9 in 10 of "
                "the predictions around them have one. Send `none` for patients without an event."
            )
        return rows

    def _outcomes(self, dataset: Dataset) -> Outcomes:
        status, time = read_columns(dataset, ["status", "time"])
        return Outcomes(status, time, self.metric.outcome_window, self.metric.time_to_event)

    def _predictions(self, dataset: Dataset, rows: Ints) -> Predictions:
        def read(*names: str) -> list[np.ndarray]:
            return [column[rows] for column in read_columns(dataset, names)]

        def levels(name: str) -> Levels:
            column = dataset.as_dataframe()[subgroup_column(name)].cat
            return Levels(tuple(column.categories), np.asarray(column.codes, np.int64)[rows])

        metric, (risk, patients) = self.metric, read("risk", "patient")
        return Predictions(
            sample=Sample.of(self._outcomes(dataset)[rows], patients),
            risk=risk,
            repeat=np.zeros(len(rows), dtype=np.int64),
            baselines=tuple(
                BaselineValues(name, *read(*comparator_columns(name)))
                for name in metric.comparators
            ),
            flags={n: Flags(c.flags(risk), c.risk, c.below) for n, c in metric.cutoffs.items()},
            subgroups={name: levels(name) for name in metric.subgroups},
        )


def _calibration_curve(p: Predictions) -> Iterator[tuple[float, Estimate]]:
    """Deciles of risk, each merged with the next until it has enough cases and non-cases."""
    deciles, first = quantile_groups(p.risk, 10, p.sample.sampling), 0
    for last in range(10):
        rows, rest = (deciles >= first) & (deciles <= last), p.sample.event[deciles > last]
        if has_enough_events(p.sample.event[rows]) and (not len(rest) or has_enough_events(rest)):
            part, first = p.sample[rows], last + 1
            if observed := part.incidence().proportion(part.clusters, len(part)):
                yield float(p.risk[rows].mean()), observed
