"""Metrics of the recent rows, which need no outcomes."""

from dataclasses import replace
from typing import Any

import numpy as np
from evidently import Dataset
from evidently.core.report import Context
from scipy.sparse import csr_array

from riskops.core.arrays import Floats
from riskops.core.masking import SMALLEST_COUNT
from riskops.model.matrix import Matrix
from riskops.monitoring import widgets
from riskops.monitoring.datasets import read_columns, read_features
from riskops.monitoring.drift import MIN_PATIENTS, MIN_ROWS, check_variables
from riskops.monitoring.drift_tests import BinnedWindow, DriftTests
from riskops.monitoring.metrics.base import CheckCalculation, CheckMetric, unsaved
from riskops.monitoring.results import WindowResults
from riskops.stats.discrimination import auroc

_SHAP_ROWS = 1000
_MAX_PLOTS = 8
_TOO_LITTLE_DATA = (
    f"Too little data to check the variables: that takes {MIN_ROWS} new rows, from "
    f"{MIN_PATIENTS} patients."
)


class VariableDrift(CheckMetric):
    """Tests each feature, the risk and each flag of the current dataset against a profile.

    The `Profile` sealed with the version stands for Evidently's reference dataset, whose rows a
    version may not hold. With the `RiskModel`, alerts are ranked by their effect on the risk.
    """

    profile: Any = unsaved()
    cutoffs: Any = unsaved()
    model: Any = unsaved(None)
    least_shift: float


class VariableDriftCalculation(CheckCalculation[VariableDrift]):
    def display_name(self) -> str:
        return "Drift alerts"

    def check(self, context: Context, current: Dataset) -> tuple[WindowResults, list[Any]]:
        metric, profile = self.metric, self.metric.profile
        risk, patients = read_columns(current, ["risk", "patient"])
        if not _has_enough_rows(current):
            return WindowResults(rows=len(risk), notes=[_TOO_LITTLE_DATA]), []
        features, sparse = read_features(current, context.additional_data, profile)
        flags = (metric.cutoffs[h.name].flags(risk).astype(float) for h in profile.outputs[1:])
        columns, tests = [*features, risk, *flags], DriftTests(profile, metric.least_shift)
        window = BinnedWindow.of(
            profile, columns, np.unique(patients, return_inverse=True)[1], sparse
        )
        statistics, times = tests.run(window), current.as_dataframe().get("index_time")
        dated = None if times is None or times.isna().any() else (window, times.to_numpy())
        found = list(check_variables(tests, statistics, columns, metric.least_shift, dated))
        alarming, effects = {i for i, each in found if each.state == "alert"}, {}
        if alarming and metric.model:
            shifts = self._shap_shifts(features, sparse, len(risk)).tolist()
            places = [*range(len(features)), *len(columns) + np.arange(len(profile.sparse))]
            effects = dict(zip(places, shifts, strict=True))
        checks = [replace(each, effect=effects.get(i)) for i, each in found]
        ranked = sorted(alarming, key=lambda i: (i in effects, -abs(effects.get(i, 0)), i))
        plotted = list(dict.fromkeys([len(features), *ranked]))[:_MAX_PLOTS]  # The risk first.
        counts = np.split(statistics.counts, tests.starts[1:-1])
        plots = [widgets.histogram(tests.histograms[i], counts[i]) for i in plotted]
        return WindowResults(rows=len(risk), is_checked=True, checks=checks), plots

    def _shap_shifts(self, features: list[Floats], sparse: csr_array | None, rows: int) -> Floats:
        """How far each feature's mean SHAP value has moved, in SD of the model's score.

        Lundberg and Lee (2017), A unified approach to interpreting model predictions, NeurIPS 30.
        """
        model, sample = self.metric.model, np.random.default_rng(0).permutation(rows)[:_SHAP_ROWS]
        dense = np.empty((len(sample), len(features)))
        for i, values in enumerate(features):
            dense[:, i] = values[sample]
        cells = None if sparse is None else sparse[sample]
        shap = model.predictor.contributions(Matrix(dense, model.encoding.categorical, cells))
        moved = shap.mean(axis=0) - self.metric.profile.contributions
        return np.asarray(moved / max(shap.sum(axis=1).std(), 1e-9))


class ExpectedPerformance(CheckMetric):
    """The performance that the current risks imply, if they are calibrated. It never alarms.

    Each row counts as a case by its risk, and as a non-case by the rest. For AUROC this is the
    model-based concordance: van Klaveren, Gönen, Steyerberg and Vergouwe (2016), A new concordance
    measure for risk prediction models in external validation settings, Statistics in Medicine 35.
    """

    cutoffs: Any = unsaved()


class ExpectedPerformanceCalculation(CheckCalculation[ExpectedPerformance]):
    def display_name(self) -> str:
        return "Expected performance"

    def check(self, context: Context, current: Dataset) -> tuple[WindowResults, list[Any]]:
        if not _has_enough_rows(current):
            return WindowResults(), []
        (risk,) = read_columns(current, ["risk"])
        labels, mean = np.repeat([True, False], len(risk)), float(risk.mean())
        area = auroc(labels, np.tile(risk, 2), np.concatenate([risk, 1 - risk]))
        metrics = {"event rate": mean, "AUROC": area.value}
        for name, cutoff in self.metric.cutoffs.items():
            positive = risk >= cutoff.risk
            if min(positive.sum(), (~positive).sum()) >= SMALLEST_COUNT:
                metrics[f"PPV at {name}"] = float(risk[positive].mean())
                metrics[f"sensitivity at {name}"] = float(risk[positive].sum() / risk.sum())
        expected = {name: value for name, value in metrics.items() if np.isfinite(value)}
        results = WindowResults(mean_risk=mean if np.isfinite(mean) else None, expected=expected)
        return results, widgets.expected_performance(expected)


def _has_enough_rows(current: Dataset) -> bool:
    patients = current.as_dataframe()["patient"]
    return len(patients) >= MIN_ROWS and bool(patients.nunique() >= MIN_PATIENTS)
