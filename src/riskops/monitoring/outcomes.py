"""Which predictions can be evaluated, and what happened to them."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskops.cohort import Dataset, RowBuilder, Rows
from riskops.core.arrays import Bools, Floats, Ints
from riskops.core.durations import DAY
from riskops.core.frozen import Frozen
from riskops.spec.outcome import OutcomeSpec
from riskops.stats.outcomes import COMPETING, EVENT, NONE, Outcomes

_BLOCK = 100
_MIN_COMPLETENESS = 0.9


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


def observed_in_dataset(dataset: Dataset, place: Ints) -> ObservedOutcomes:
    """`place` is each prediction's row in the dataset, or -1."""
    found, outcomes = place >= 0, dataset.outcomes
    status, time = np.append(outcomes.status, NONE), np.append(outcomes.time, 0)
    matched = Outcomes(status[place], time[place], outcomes.window, outcomes.timed)
    return ObservedOutcomes(matched, found, np.ones(len(place), dtype=bool))


def find(keys: pa.Array, among: pa.Array) -> Ints:
    return np.asarray(pc.index_in(keys, among, skip_nulls=True).fill_null(-1).to_numpy())


def find_in_source(rows: Rows, dataset: Dataset, builder: RowBuilder) -> Ints:
    """Each logged row's place in the dataset, or -1."""

    def keys(each: Rows) -> pa.Array:
        who = builder.identity(each)
        if dataset.rows.index_time.null_count:
            return who
        return pc.binary_join_element_wise(who, each.index_time.cast(pa.string()), "@")

    return find(keys(rows), keys(dataset.rows))


def has_closed(times: np.ndarray, spec: OutcomeSpec, now: datetime) -> Bools:
    """A row without a time is taken at its word."""
    return np.asarray(~(times + np.timedelta64(spec.window) > np.datetime64(now)))


def complete_enough(arrived: Bools) -> Bools:
    """For rows in order of time, whether nearly all those around each have an outcome.

    Events tend to be reported first, so where many outcomes are lacking the rest mislead.
    """
    blocks = np.arange(len(arrived)) * max(len(arrived) // _BLOCK, 1) // max(len(arrived), 1)
    shares = np.bincount(blocks, arrived) / np.bincount(blocks)
    return np.asarray(shares[blocks] >= _MIN_COMPLETENESS)
