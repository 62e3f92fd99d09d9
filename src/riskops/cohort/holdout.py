"""Setting rows aside for the holdout. The outcome plays no part."""

from datetime import timedelta

import numpy as np
import pyarrow as pa

from riskops.core.arrays import Bools, Ints
from riskops.core.errors import DataError
from riskops.spec import Spec


def split_holdout(spec: Spec, patients: Ints, index_time: pa.Array) -> tuple[Bools, Bools]:
    """The development rows and the holdout rows. A cut in time leaves some rows in neither."""
    rule = spec.validation.holdout
    if rule is None:
        return np.ones(len(patients), dtype=bool), np.zeros(len(patients), dtype=bool)
    if rule.after is not None:
        times = known_times(index_time, "A holdout by date")
        cut = np.datetime64(rule.after)
        return cut_in_time(times, patients, cut, times >= cut, spec.outcome.window)
    assert rule.share is not None
    distinct, patient = np.unique(patients, return_inverse=True)
    place = np.random.default_rng(spec.validation.seed).permutation(len(distinct))
    held = place[patient] < round(rule.share * len(distinct))
    return ~held, held


def cut_in_time(
    times: np.ndarray, patients: Ints, cut: np.datetime64, later: Bools, window: timedelta
) -> tuple[Bools, Bools]:
    """Rows whose outcome window closed before the cut, and the `later` rows of other patients.

    A patient on both sides keeps the earlier rows. Dropping those instead would choose training
    rows by who came back.
    """
    earlier = times + np.timedelta64(window) < cut
    return earlier, later & ~np.isin(patients, patients[earlier])


def known_times(index_time: pa.Array, purpose: str) -> np.ndarray:
    if index_time.null_count:
        raise DataError(f"{purpose} needs each row's index time. Name its column as `data.time`.")
    return np.asarray(index_time.to_numpy(zero_copy_only=False))
