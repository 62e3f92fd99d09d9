"""A sequential test of calibration, whose false alarms do not grow with each look.

The sum of observed minus predicted, from some row onwards, is held to a normal-mixture boundary,
which a calibrated model crosses with a set chance however often it is looked at. Starting at many
rows keeps a long good past from hiding a recent decay; the chance is shared out among them.

Robbins (1970), Statistical methods related to the law of the iterated logarithm, Annals of
Mathematical Statistics 41. Howard, Ramdas, McAuliffe and Sekhon (2021), Time-uniform,
nonparametric, nonasymptotic confidence sequences, Annals of Statistics 49.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from riskops.core.arrays import Bools, Floats
from riskops.core.masking import SMALLEST_COUNT, is_small
from riskops.evidence.assess import MAX_LEVELS
from riskops.evidence.predictions import Predictions
from riskops.monitoring.change_point import change_point
from riskops.monitoring.check_result import CheckResult, CheckState
from riskops.monitoring.outcomes import has_enough_follow_up
from riskops.stats.calibration import calibration_slope, log_odds
from riskops.stats.sample import Sample

_ALPHA = {"level": 0.02, "slope": 0.01, "subgroups": 0.01}
_EVENTS_BETWEEN_STARTS = 25
_EVENTS_TO_SHOW_RECOVERY = 400
_TIGHTEST_AT_VARIANCE = 50
_MIN_SLOPE_FACTOR = 1.25
_MIN_Z_FROM_THE_REST = 4
MAX_TREATED = 0.02
"""A share of patients whose treatment could not noticeably move the event rate."""


@dataclass(frozen=True)
class _Segment:
    start: int
    expected: float
    estimate: Callable[[], float]
    boundary_ratio: float
    """As a multiple of the boundary."""
    events: int

    @cached_property
    def ratio(self) -> float:
        """Observed over expected, or the slope: 1 is right, and NaN unknown."""
        return self.estimate()


def check_calibration(
    p: Predictions, min_factor: float, times: np.ndarray | None
) -> Iterator[CheckResult]:
    """The rows are in order of time."""
    yield _sequential_test(None, p.sample, p.risk, times, _level, _ALPHA["level"], min_factor)
    yield _sequential_test(
        None, p.sample, p.risk, times, _slope, _ALPHA["slope"], _MIN_SLOPE_FACTOR
    )
    groups = {name: g for name, g in p.subgroups.items() if len(g.names) <= MAX_LEVELS}
    for name, levels in groups.items():
        alpha = _ALPHA["subgroups"] / len(groups) / len(levels.names)
        for code, level in enumerate(levels.names):
            rows = levels.codes == code
            if p.sample.count_patients(rows) >= SMALLEST_COUNT:
                part = p.sample[rows], p.risk[rows], None if times is None else times[rows]
                found = _sequential_test(f"{name} = {level}", *part, _level, alpha, min_factor)
                if found.state == "alert" and not _stands_out(p, rows, times, found, min_factor):
                    found = replace(found, state="unsure")
                yield found


def check_with_treatment(
    p: Predictions, treated: Bools, min_factor: float, times: np.ndarray | None
) -> Iterator[CheckResult]:
    """Once anyone is treated, the unflagged and the flagged are tested apart.

    Doctors treat those who look ill, so leaving out the treated would leave too few events. A flag
    depends on the risk alone, and selecting by it biases nothing.
    """
    flagged = np.zeros(len(treated), dtype=bool)
    for flags in p.flags.values() if treated.any() else ():
        flagged |= flags.flagged & (not flags.rules_out)
    for rows in (~flagged, flagged):
        if p.sample.count_patients(rows) < SMALLEST_COUNT:
            continue
        part, when = p[rows], None if times is None else times[rows]
        if rows is flagged:
            test = (when, _level, _ALPHA["subgroups"], min_factor)
            found = [_sequential_test("flagged", part.sample, part.risk, *test)]
        else:
            found = list(check_calibration(part, min_factor, when))
        for check in found:
            is_explained = check.kind == "slope" or check.ratio < 1
            if treated[rows].mean() > MAX_TREATED and is_explained and check.state != "ok":
                text = f"{check.text} Treatment because of the flag may be the cause."
                check = replace(check, state="ok", text=text, size=0)
            yield replace(check, any_treated=bool(treated.mean() > MAX_TREATED))


def _stands_out(
    p: Predictions, rows: Bools, times: np.ndarray | None, found: CheckResult, min_factor: float
) -> bool:
    """Whether a subgroup is further out than the other patients, over the same period."""
    period = True if times is None else times >= np.datetime64(found.since)
    own, rest = (
        (float((p.sample.weight * p.sample.event)[part].sum()) + 0.5, p.risk[part].sum() + 0.5)
        for part in (rows & period, ~rows & period)
    )
    gap = np.log(own[0] / own[1] / (rest[0] / rest[1])) * np.sign(found.ratio - 1)
    noise = np.sqrt(1 / max(own) + 1 / rest[0])
    return bool(gap >= max(np.log(min_factor), _MIN_Z_FROM_THE_REST * noise))


Statistic = Callable[[Sample, Floats], tuple[Floats, Callable[[], float]]]


def _level(sample: Sample, risk: Floats) -> tuple[Floats, Callable[[], float]]:
    """What each row's residual is multiplied by, and the ratio."""
    return np.ones(len(risk)), lambda: float(sample.weight @ sample.event / risk.sum())


def _slope(sample: Sample, risk: Floats) -> tuple[Floats, Callable[[], float]]:
    """The score test of the calibration slope.

    Cox (1958), Two further applications of a model for binary regression, Biometrika 45.
    """
    score, weight = log_odds(risk), risk * (1 - risk) + 1e-12
    score -= np.average(score, weights=weight)
    spread = np.sqrt(np.average(score**2, weights=weight))
    return score / max(spread, 1e-9), lambda: calibration_slope(sample, risk).value


def _segments(sample: Sample, risk: Floats, statistic: Statistic, alpha: float) -> list[_Segment]:
    """From the shortest to the whole."""
    expected = np.cumsum(risk)
    last = int(risk.sum() // _EVENTS_BETWEEN_STARTS)
    found = []
    for k in sorted({0, *(last - 2**j for j in range(last.bit_length()))}, reverse=True):
        start = int(np.searchsorted(expected, k * _EVENTS_BETWEEN_STARTS))
        part, predicted = sample[np.arange(start, len(risk))], risk[start:]
        if predicted.sum() < 1 or not has_enough_follow_up(part.outcomes):
            continue
        multiplier, ratio = statistic(part, predicted)
        sums = np.bincount(part.patients, multiplier * (part.weight * part.event - predicted))
        spreads = multiplier * np.sqrt(predicted * (1 - predicted))
        # Events show whether a patient's rows share one outcome. Their absence cannot: assume so.
        if statistic is not _level or sums.sum() < 0:
            spreads = np.bincount(part.patients, spreads).astype(float)
        variance = max(sums @ sums, spreads @ spreads) + _TIGHTEST_AT_VARIANCE
        share = alpha / (k + 1) / (k + 2)
        boundary = np.sqrt(variance * np.log(variance / _TIGHTEST_AT_VARIANCE / share**2))
        boundary_ratio, events = abs(sums.sum()) / boundary, int(part.event.sum())
        found.append(_Segment(start, predicted.sum(), ratio, boundary_ratio, events))
    return found


def _from_change_point(
    crossed: _Segment,
    sample: Sample,
    risk: Floats,
    statistic: Statistic,
    size: Callable[[_Segment], float],
) -> _Segment:
    """Segments start far apart, so the change is dated afresh."""
    multiplier = statistic(sample, risk)[0]
    residuals = multiplier * (sample.weight * sample.event - risk)
    start = change_point(residuals, multiplier**2 * risk * (1 - risk))
    part, predicted = sample[np.arange(start, len(risk))], risk[start:]
    estimate, events = statistic(part, predicted)[1], int(part.event.sum())
    dated = _Segment(start, predicted.sum(), estimate, crossed.boundary_ratio, events)
    agrees = (dated.ratio - 1) * (crossed.ratio - 1) > 0 and size(dated) >= 1
    return dated if agrees and dated.expected >= _EVENTS_BETWEEN_STARTS else crossed


def _sequential_test(
    subgroup: str | None,
    sample: Sample,
    risk: Floats,
    times: np.ndarray | None,
    statistic: Statistic,
    alpha: float,
    min_factor: float,
) -> CheckResult:
    def size(segment: _Segment) -> float:
        return float(abs(np.log(max(segment.ratio, 0.01))) / np.log(min_factor))

    kind = "calibration" if statistic is _level else "slope"
    where = f" where `{subgroup}`" if subgroup else ""
    result = partial(CheckResult, kind, kind, subgroup or "risk", is_subgroup=bool(subgroup))
    segments = _segments(sample, risk, statistic, alpha)
    crossed = [each for each in segments if each.boundary_ratio >= 1 and size(each) >= 1]
    if not crossed and (not segments or segments[-1].events < SMALLEST_COUNT):
        text = f"There are too few events to judge the {kind}{where}."
        return result("too little data", text)
    shown = next((s for s in segments if s.expected >= _EVENTS_TO_SHOW_RECOVERY), segments[-1])
    if not crossed and np.isnan(shown.ratio):
        return result("too little data", "The slope cannot be estimated.")
    state: CheckState = "unsure" if size(shown) >= 0.75 else "ok"
    has_recovered = size(shown) < 1 / 3 and all(each.start < shown.start for each in crossed)
    if crossed and not has_recovered:
        state, shown = "alert", max(crossed, key=lambda each: each.boundary_ratio)
        shown = _from_change_point(shown, sample, risk, statistic, size)
    if kind == "slope":
        way = "too extreme" if shown.ratio < 1 else "too alike"
        text = f"The calibration slope is {shown.ratio:.2f}"
        text += f": the risks are {way}." if state == "alert" else "."
    elif is_small(shown.events):
        text = f"There were under {SMALLEST_COUNT} events{where}; {shown.expected:.0f} predicted."
    else:
        text = f"There were {shown.ratio:.2f} times as many events as predicted{where}."
    since = None if times is None else times[shown.start].astype("M8[D]").astype("M8[s]").item()
    return result(state, text, size(shown), since=since, ratio=shown.ratio)
