"""Which predictions can be evaluated, and what happened to them."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from riskops.cohort import CohortPlan, Dataset, Rows, builder_for
from riskops.core.arrays import Bools, Floats, Ints
from riskops.core.durations import DAY
from riskops.core.frozen import Frozen
from riskops.core.masking import SMALLEST_COUNT
from riskops.core.settings import Settings
from riskops.spec import Spec
from riskops.spec.outcome import OutcomeSpec
from riskops.stats.outcomes import COMPETING, EVENT, NONE, Outcomes

_BLOCK = 100
_MIN_COMPLETENESS = 0.9
_MIN_FINAL = 0.5


class OutcomeProgress(Frozen):
    """How far the predictions have got. Counts under 11 are None."""

    judged: int | None = 0
    waiting: int | None = 0
    """Their window is still open."""
    overdue: int | None = 0
    """Their window has closed, and no outcome has arrived."""
    held_back: int | None = 0
    """They have an outcome, but too many of their neighbours in time have none."""


@dataclass(frozen=True)
class ObservedOutcomes:
    """An entry for each prediction. `outcomes` means nothing where none has `arrived`."""

    outcomes: Outcomes
    arrived: Bools
    eligible: Bools
    """False where development, too, would have left the row out."""

    def filled_from(self, other: "ObservedOutcomes") -> "ObservedOutcomes":
        ours, theirs = self.outcomes, other.outcomes
        status = np.where(self.arrived, ours.status, theirs.status)
        time = np.where(self.arrived, ours.time, theirs.time)
        outcomes = Outcomes(status, time, ours.window, ours.timed)
        return ObservedOutcomes(outcomes, self.arrived | other.arrived, self.eligible)


def observed_in_log(log: pa.Table, spec: OutcomeSpec) -> ObservedOutcomes:
    def days(column: str) -> Floats:
        span = log[column].to_numpy() - log["index_time"].to_numpy()
        return np.asarray(span / np.timedelta64(DAY))

    def has_outcome(word: str) -> Bools:
        return np.asarray(pc.equal(log["outcome"], word).fill_null(False).to_numpy())

    window, time = spec.window / DAY, days("outcome_time")
    status = np.select([has_outcome("event"), has_outcome("competing")], [EVENT, COMPETING], NONE)
    early = (status == EVENT) & (time <= spec.after / DAY)
    # An outcome without a time can speak only for the days before it was sent.
    time = np.where(np.isnan(time), np.fmin(days("outcome_recorded_at"), window), time)
    if spec.competing == "none":
        status[status == COMPETING] = NONE
    outcomes = Outcomes.within(status, time.clip(0), window, spec.type == "time_to_event")
    return ObservedOutcomes(outcomes, log["outcome"].is_valid().to_numpy(), ~early)


def is_interim(log: pa.Table, observed: ObservedOutcomes, spec: OutcomeSpec) -> Bools:
    """Rows that were last said to be well while their window was still open."""
    sent, times = log["outcome_recorded_at"].to_numpy(), log["index_time"].to_numpy()
    return np.asarray(observed.outcomes.censored & (sent < times + np.timedelta64(spec.window)))


def observed_in_dataset(dataset: Dataset, place: Ints) -> ObservedOutcomes:
    """`place` is each prediction's row in the dataset, or -1."""
    found, outcomes = place >= 0, dataset.outcomes
    status, time = np.append(outcomes.status, NONE), np.append(outcomes.time, 0)
    matched = Outcomes(status[place], time[place], outcomes.window, outcomes.timed)
    return ObservedOutcomes(matched, found, np.ones(len(place), dtype=bool))


def find(keys: pa.Array, among: pa.Array) -> Ints:
    return np.asarray(pc.index_in(keys, among, skip_nulls=True).fill_null(-1).to_numpy())


class SourceOutcomes:
    """The outcomes that the spec's source holds now. Making one reads the source."""

    def __init__(self, plan: CohortPlan, spec: Spec, settings: Settings) -> None:
        self._builder = builder_for(plan, settings)
        self._dataset = self._builder.dataset(spec)
        keys = self._keys(self._dataset.rows)
        self._places = np.flatnonzero(~keys.duplicated() & keys.notna())
        self._index = keys[self._places]

    def observed(self, rows: Rows) -> ObservedOutcomes:
        found = self._index.get_indexer(self._keys(rows))
        return observed_in_dataset(self._dataset, np.append(self._places, -1)[found])

    def _keys(self, rows: Rows) -> "pd.Index[Any]":
        who = self._builder.identity(rows)
        if not self._dataset.rows.index_time.null_count:
            who = pc.binary_join_element_wise(who, rows.index_time.cast(pa.string()), "@")
        keys: pd.Index[Any] = pd.Index(who.to_pylist(), dtype=object)
        return keys


def has_closed(times: np.ndarray, spec: OutcomeSpec, now: datetime) -> Bools:
    """A row without a time is taken at its word."""
    return np.asarray(~(times + np.timedelta64(spec.window) > np.datetime64(now)))


def complete_enough(arrived: Bools, least: float = _MIN_COMPLETENESS) -> Bools:
    """For rows in order of time, whether nearly all those around each have an outcome.

    Events tend to be reported first, so where many outcomes are lacking the rest mislead.
    """
    blocks = np.arange(len(arrived)) * max(len(arrived) // _BLOCK, 1) // max(len(arrived), 1)
    shares = np.bincount(blocks, arrived) / np.bincount(blocks)
    return np.asarray(shares[blocks] >= least)


def has_enough_follow_up(outcomes: Outcomes) -> bool:
    """Whether enough rows were followed for long enough to reweight for the censored."""
    followed = (outcomes.time >= 0.95 * outcomes.window).sum()
    return not outcomes.censored.any() or bool(followed >= max(SMALLEST_COUNT, len(outcomes) / 10))


def evaluable(
    times: np.ndarray, closed: Bools, observed: ObservedOutcomes, interim: Bools | None = None
) -> tuple[Bools, Ints]:
    """The rows that should have an outcome; and, in order of time, those that can be judged.

    Where most outcomes are `interim`, the events have been reported and the rest have not.
    """
    is_due = closed & observed.eligible
    due = np.flatnonzero(is_due)
    due = due[np.argsort(times[due], kind="stable")]
    is_judged = observed.arrived[due] & complete_enough(observed.arrived[due])
    if interim is not None:
        is_judged &= complete_enough(~interim[due], _MIN_FINAL)
    judged = due[is_judged]
    return is_due, judged if has_enough_follow_up(observed.outcomes[judged]) else judged[:0]


def comparator_column(name: str) -> str:
    return f"comparator:{name}"


def subgroup_column(name: str) -> str:
    return f"subgroup:{name}"


def judged_table(
    judged: Ints,
    observed: ObservedOutcomes,
    columns: Mapping[str, Any],
    comparators: Mapping[str, Any],
    subgroups: Mapping[str, Any],
) -> pa.Table:
    """`columns` are `patient`, `index_time`, `risk` and `treated`, for all the rows."""
    every = {**columns, "status": observed.outcomes.status, "time": observed.outcomes.time}
    every |= {comparator_column(name): values for name, values in comparators.items()}
    every |= {subgroup_column(name): labels for name, labels in subgroups.items()}
    return pa.table(every).take(judged)
