"""The metric of feeds that have stopped, whose evidence builds up from check to check."""

from datetime import datetime
from typing import Any

import numpy as np
from evidently import Dataset
from evidently.core.report import Context

from riskops.monitoring.datasets import read_columns, read_features
from riskops.monitoring.drift_tests import BinnedWindow
from riskops.monitoring.feeds import check_feeds
from riskops.monitoring.metrics.base import CheckCalculation, CheckMetric, unsaved
from riskops.monitoring.results import WindowResults


class StoppedFeeds(CheckMetric):
    """Adds those of the current dataset's rows that are new to a `FeedState`, and tests it."""

    profile: Any = unsaved()
    state: Any = unsaved()
    now: datetime = unsaved()


class StoppedFeedsCalculation(CheckCalculation[StoppedFeeds]):
    def display_name(self) -> str:
        return "Stopped feeds"

    def check(self, context: Context, current: Dataset) -> tuple[WindowResults, list[Any]]:
        metric, profile = self.metric, self.metric.profile
        cursors, patients, times = read_columns(current, ["cursor", "patient", "index_time"])
        new = np.flatnonzero(cursors > metric.state.cursor)
        features, sparse = read_features(current, context.additional_data, profile)
        columns = [each[new] for each in features] + [np.zeros(len(new))] * len(profile.outputs)
        window = BinnedWindow.of(
            profile, columns, patients[new], None if sparse is None else sparse[new].tocsc()
        )
        alarms, state = check_feeds(profile, window, times[new], metric.state, metric.now)
        return WindowResults(checks=alarms, feeds=state), []
