"""Alert metrics per stay, for stays that are scored repeatedly."""

import numpy as np

from riskops.core.arrays import Bools, Floats, Ints
from riskops.core.masking import SMALLEST_COUNT
from riskops.stats.estimate import Estimate, ratio
from riskops.stats.sample import Sample


def stay_metrics(
    sample: Sample, alert: Bools, stay: Ints, day: Floats
) -> dict[str, Estimate | None]:
    """`day` is each row's index time in days. An alert counts if the event is in its window."""
    _, first_row, stay = np.unique(stay, return_index=True, return_inverse=True)
    patients, size, outcomes = sample.patients[first_row], len(first_row), sample.outcomes
    had_event = np.bincount(stay, sample.event) > 0
    timely = alert & sample.event
    caught = np.bincount(stay, timely) > 0
    lead = np.zeros(size)
    np.maximum.at(lead, stay[timely], outcomes.time[timely])
    date = np.floor(day - np.floor(day.min())).astype(np.int64)
    days = np.bincount(np.unique(date * size + stay) % size).astype(np.float64)
    alert_rate = ratio(np.bincount(stay, alert).astype(np.float64), days)
    metrics = {"alerts_per_patient_day": alert_rate.interval(patients, lambda rate: max(rate, 0.0))}
    if had_event.sum() >= SMALLEST_COUNT:
        share = ratio(caught.astype(float), had_event.astype(float))
        metrics["stays_caught"] = share.proportion(patients, len(np.unique(patients[had_event])))
    has_times = (outcomes.time[sample.event] < outcomes.window).any()
    if has_times and caught.sum() >= SMALLEST_COUNT:
        metrics["lead_time_days"] = ratio(lead, caught.astype(float)).interval(patients)
    return metrics
