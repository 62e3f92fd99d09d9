"""The metric of performance on the outcomes so far."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from evidently import Dataset
from evidently.core.report import Context

from riskops.core.arrays import Bools
from riskops.evidence.assess import assess
from riskops.evidence.predictions import (
    BaselineValues,
    Flags,
    Levels,
    Predictions,
    has_enough_events,
)
from riskops.monitoring import widgets
from riskops.monitoring.calibration import check_with_treatment
from riskops.monitoring.datasets import AdditionalData, read_columns
from riskops.monitoring.drift import MIN_ROWS
from riskops.monitoring.metrics.base import CheckCalculation, CheckMetric, unsaved
from riskops.monitoring.outcomes import comparator_column, subgroup_column
from riskops.monitoring.results import WindowResults
from riskops.stats.estimate import Estimate
from riskops.stats.outcomes import Outcomes
from riskops.stats.sample import Sample
from riskops.stats.smooth import quantile_groups

TREATED = "treated because of a flag"
_LATEST_DAYS = np.timedelta64(28, "D")
_LATEST_EVENTS = 100


class OutcomePerformance(CheckMetric):
    """Discrimination, calibration and its sequential test, from the outcomes dataset."""

    cutoffs: Any = unsaved()
    outcome_window: float
    """In the unit of the dataset's `time`."""
    time_to_event: bool
    least_miscalibration: float
    subgroups: tuple[str, ...] = ()
    comparators: Any = unsaved()
    """The baseline and the challenger, and whether each is a risk."""


class OutcomePerformanceCalculation(CheckCalculation[OutcomePerformance]):
    def display_name(self) -> str:
        return "Calibration alerts"

    def check(self, context: Context, current: Dataset) -> tuple[WindowResults, list[Any]]:
        dataset, results = context.additional_data.get(AdditionalData.OUTCOMES), WindowResults()
        if dataset is None or len(dataset.as_dataframe()) < MIN_ROWS:
            results.notes.append(f"Too few outcomes to judge calibration: that takes {MIN_ROWS}.")
            return results, []
        p, (times, treated) = (
            self._predictions(dataset),
            read_columns(dataset, ["index_time", "treated"]),
        )
        when = None if np.isnat(times).any() else times
        by_treatment = {TREATED: Levels(("no", "yes"), treated * 1)} if treated.any() else {}
        results.evidence = results.latest = assess(replace(p, subgroups=p.subgroups | by_treatment))
        results.checks += check_with_treatment(p, treated, self.metric.least_miscalibration, when)
        if by_treatment:
            results.notes.append(f"Some patients were {TREATED}, so the flagged are tested apart.")
            results.notes += [each.text for each in results.checks if each.variable == "flagged"]
        results.notes += [
            f"{each.text} So far, chance could explain that."
            for each in results.checks
            if each.state == "unsure" and each.size >= 1 and not each.is_subgroup
        ]
        if not results.evidence.model:
            return results, []
        periods = {_show_period(when): results.evidence}
        if when is not None and not (latest := _latest(p, when)).all():
            results.latest = assess(replace(p[latest], subgroups={}, baselines=(), flags={}))
            periods[_show_period(when[latest])] = results.latest
        curve = widgets.calibration_plot(list(_calibration_curve(p)), _show_period(when))
        return results, [*curve, *widgets.performance(periods)]

    def _predictions(self, dataset: Dataset) -> Predictions:
        def levels(name: str) -> Levels:
            column = frame[subgroup_column(name)].cat
            return Levels(tuple(column.categories), np.asarray(column.codes, np.int64))

        def comparator(name: str, is_risk: bool) -> BaselineValues:
            unknown = np.full(len(frame), np.nan)
            points = np.asarray(frame.get(comparator_column(name), unknown), dtype=float)
            return BaselineValues(name, points, points if is_risk else unknown)

        metric, frame = self.metric, dataset.as_dataframe()
        risk, patients, status, time = read_columns(dataset, ["risk", "patient", "status", "time"])
        outcomes = Outcomes(status, time, metric.outcome_window, metric.time_to_event)
        return Predictions(
            sample=Sample.of(outcomes, np.unique(patients, return_inverse=True)[1]),
            risk=risk,
            repeat=np.zeros(len(risk), dtype=np.int64),
            baselines=tuple(comparator(*each) for each in metric.comparators.items()),
            flags={n: Flags(c.flags(risk), c.risk, c.below) for n, c in metric.cutoffs.items()},
            subgroups={name: levels(name) for name in metric.subgroups},
        )


def _latest(p: Predictions, times: np.ndarray) -> Bools:
    """The last four weeks of index time, or as much longer as it takes to expect enough events."""
    is_needed = np.cumsum(p.risk[::-1])[::-1] - p.risk < _LATEST_EVENTS
    return np.asarray((times > times[-1] - _LATEST_DAYS) | (times >= times[is_needed][0]))


def _show_period(times: np.ndarray | None) -> str:
    return "all rows" if times is None else " to ".join(map(str, times[[0, -1]].astype("M8[D]")))


def _calibration_curve(p: Predictions) -> Iterator[tuple[float, Estimate]]:
    """Deciles of risk, each merged with the next until it has enough cases and non-cases."""
    deciles, first = quantile_groups(p.risk, 10, p.sample.sampling), 0
    for last in range(10):
        rows, rest = (deciles >= first) & (deciles <= last), p.sample.event[deciles > last]
        if has_enough_events(p.sample.event[rows]) and (not len(rest) or has_enough_events(rest)):
            part, first = p.sample[rows], last + 1
            if observed := part.incidence().proportion(part.clusters, len(part)):
                yield float(p.risk[rows].mean()), observed
