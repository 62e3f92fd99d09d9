"""A sequential test of calibration, whose false alarms do not grow with each look.

The sum of observed minus predicted, from some row onwards, is held to a normal-mixture boundary,
which a calibrated model crosses with a set chance however often it is looked at. Starting at many
rows keeps a long good past from hiding a recent decay; the chance is shared out among them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskops.core.arrays import Floats
from riskops.core.masking import SMALLEST_COUNT, is_small
from riskops.evidence.assess import MAX_LEVELS
from riskops.evidence.predictions import Predictions
from riskops.monitoring.check_result import CheckResult, CheckState
from riskops.stats.calibration import calibration_slope, log_odds
from riskops.stats.outcomes import Outcomes
from riskops.stats.sample import Sample

_ALARMS = {"level": 0.02, "slope": 0.01, "subgroups": 0.01}
_EVENTS_BETWEEN_STARTS = 25
_EVENTS_TO_SHOW_RECOVERY = 400
_TIGHTEST_AT_VARIANCE = 50
_LEAST_SLOPE = 1.25


@dataclass(frozen=True)
class _Stretch:
    start: int
    expected: float
    estimate: Callable[[], float]
    evidence: float
    """As a multiple of the boundary."""
    events: int

    @cached_property
    def ratio(self) -> float:
        """Observed over expected, or the slope: 1 is right, and NaN unknown."""
        return self.estimate()


def check_calibration(
    p: Predictions, least: float, times: np.ndarray | None
) -> Iterator[CheckResult]:
    """The rows are in order of time."""
    yield _judge("risk", p.sample, p.risk, times, _level, _ALARMS["level"], least)
    yield _judge("risk", p.sample, p.risk, times, _slope, _ALARMS["slope"], _LEAST_SLOPE)
    groups = {name: g for name, g in p.subgroups.items() if len(g.names) <= MAX_LEVELS}
    for name, levels in groups.items():
        chance = _ALARMS["subgroups"] / len(groups) / len(levels.names)
        for code, level in enumerate(levels.names):
            rows = levels.codes == code
            if p.sample.count_patients(rows) >= SMALLEST_COUNT:
                part = p.sample[rows], p.risk[rows], None if times is None else times[rows]
                yield _judge(f"{name} = {level}", *part, _level, chance, least)


def reaches_the_end(outcomes: Outcomes) -> bool:
    """Whether enough rows were followed for long enough to speak for those that were censored."""
    followed = (outcomes.time >= 0.95 * outcomes.window).sum()
    return not outcomes.censored.any() or bool(followed >= max(SMALLEST_COUNT, len(outcomes) / 10))


Statistic = Callable[[Sample, Floats], tuple[Floats, Callable[[], float]]]


def _level(sample: Sample, risk: Floats) -> tuple[Floats, Callable[[], float]]:
    """What each row's residual is multiplied by, and the ratio."""
    return np.ones(len(risk)), lambda: float(sample.weight @ sample.event / risk.sum())


def _slope(sample: Sample, risk: Floats) -> tuple[Floats, Callable[[], float]]:
    score, weight = log_odds(risk), risk * (1 - risk) + 1e-12
    score -= np.average(score, weights=weight)
    spread = np.sqrt(np.average(score**2, weights=weight))
    return score / max(spread, 1e-9), lambda: calibration_slope(sample, risk).value


def _stretches(sample: Sample, risk: Floats, statistic: Statistic, chance: float) -> list[_Stretch]:
    """From the shortest to the whole."""
    expected = np.cumsum(risk)
    last = int(risk.sum() // _EVENTS_BETWEEN_STARTS)
    found = []
    for k in sorted({0, *(last - 2**j for j in range(last.bit_length()))}, reverse=True):
        start = int(np.searchsorted(expected, k * _EVENTS_BETWEEN_STARTS))
        part, predicted = sample[np.arange(start, len(risk))], risk[start:]
        if predicted.sum() < 1 or not reaches_the_end(part.outcomes):
            continue
        lever, ratio = statistic(part, predicted)
        sums = np.bincount(part.patients, lever * (part.weight * part.event - predicted))
        spreads = lever * np.sqrt(predicted * (1 - predicted))
        # Events show whether a patient's rows share one outcome. Their absence cannot: assume so.
        if statistic is not _level or sums.sum() < 0:
            spreads = np.bincount(part.patients, spreads).astype(float)
        variance = max(sums @ sums, spreads @ spreads) + _TIGHTEST_AT_VARIANCE
        share = chance / (k + 1) / (k + 2)
        boundary = np.sqrt(variance * np.log(variance / _TIGHTEST_AT_VARIANCE / share**2))
        evidence, events = abs(sums.sum()) / boundary, int(part.event.sum())
        found.append(_Stretch(start, predicted.sum(), ratio, evidence, events))
    return found


def _judge(
    variable: str,
    sample: Sample,
    risk: Floats,
    times: np.ndarray | None,
    statistic: Statistic,
    chance: float,
    least: float,
) -> CheckResult:
    def size(stretch: _Stretch) -> float:
        return float(abs(np.log(max(stretch.ratio, 0.01))) / np.log(least))

    kind = "calibration" if statistic is _level else "slope"
    where = "" if variable == "risk" else f" where `{variable}`"
    stretches = _stretches(sample, risk, statistic, chance)
    crossed = [each for each in stretches if each.evidence >= 1 and size(each) >= 1]
    if not crossed and (not stretches or stretches[-1].events < SMALLEST_COUNT):
        text = f"There are too few events to judge the {kind}{where}."
        return CheckResult(kind, kind, variable, "too little data", text)
    shown = next((s for s in stretches if s.expected >= _EVENTS_TO_SHOW_RECOVERY), stretches[-1])
    if not crossed and np.isnan(shown.ratio):
        return CheckResult(
            kind, kind, variable, "too little data", "The slope cannot be estimated."
        )
    state: CheckState = "unsure" if size(shown) >= 0.75 else "ok"
    has_recovered = size(shown) < 1 / 3 and all(each.start < shown.start for each in crossed)
    if crossed and not has_recovered:
        state, shown = "alert", max(crossed, key=lambda each: each.evidence)
    if kind == "slope":
        way = "too extreme" if shown.ratio < 1 else "too alike"
        text = f"The calibration slope is {shown.ratio:.2f}"
        text += f": the risks are {way}." if state == "alert" else "."
    elif is_small(shown.events):
        text = f"There were under {SMALLEST_COUNT} events{where}; {shown.expected:.0f} predicted."
    else:
        text = f"There were {shown.ratio:.2f} times as many events as predicted{where}."
    since = None if times is None else times[shown.start].astype("M8[D]").astype("M8[s]").item()
    return CheckResult(kind, kind, variable, state, text, size(shown), since=since)
