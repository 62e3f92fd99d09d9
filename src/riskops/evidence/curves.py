"""What the report plots. Every point stands for a bin of rows, never for one patient."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit, logit

from riskops.core.arrays import Floats, Ints
from riskops.core.masking import SMALLEST_COUNT
from riskops.evidence.predictions import Predictions, has_enough_events
from riskops.evidence.risk_groups import RiskGroupData
from riskops.stats.decisions import net_benefit_curve
from riskops.stats.estimate import simultaneous_z
from riskops.stats.incidence import LifeTable
from riskops.stats.numerics import numeric_context
from riskops.stats.outcomes import EVENT
from riskops.stats.sample import Sample
from riskops.stats.smooth import CalibrationCurve, quantile_groups


@dataclass(frozen=True)
class CurveData:
    x: Floats
    y: Floats
    band: tuple[Floats, Floats] | None = None


@dataclass(frozen=True)
class Curves:
    """One set of predictions. Points that are not risks have only the first two."""

    roc: CurveData
    precision: CurveData
    calibration: CurveData | None = None
    deciles: CurveData | None = None
    net_benefit: CurveData | None = None


@dataclass(frozen=True)
class Plots:
    model: Curves
    """On all rows."""
    paired: Curves
    """The model on the rows where the first baseline applies, as are the next three."""
    baseline: Curves | None
    treat_all: CurveData
    rate: float
    risk_histogram: CurveData
    """The share of all rows in each band of risk, by its upper end."""
    incidence: dict[str, dict[str, CurveData]] = field(default_factory=dict)


@numeric_context()
def compute_plots(p: Predictions, groups: dict[str, RiskGroupData]) -> Plots:
    p = p.once
    applies = ~np.isnan(p.baselines[0].points) if p.baselines else np.zeros(len(p.risk), dtype=bool)
    both = p[applies] if has_enough_events(p.sample.event[applies]) else None
    sample = (both or p).sample
    rate = sample.incidence().value
    max_threshold = max(_top(p.risk), 2 * rate, *(1.2 * flags.cutoff for flags in p.flags.values()))
    cutoffs = np.linspace(0, min(max_threshold, 0.9), 61)[1:]
    model = _curves(p.sample, p.risk, p.risk, cutoffs)
    first_baseline = both and both.baselines[0]
    return Plots(
        model=model,
        paired=_curves(sample, both.risk, both.risk, cutoffs) if both and both is not p else model,
        baseline=_curves(sample, first_baseline.points, first_baseline.risk, cutoffs)
        if first_baseline
        else None,
        treat_all=CurveData(cutoffs, rate - (1 - rate) * cutoffs / (1 - cutoffs)),
        rate=rate,
        risk_histogram=_risk_histogram(p),
        incidence={name: _incidence(g) for name, g in groups.items() if g.has_times},
    )


def merge_small_bins(*bin_counts: np.ndarray) -> Ints:
    """A new bin for each old one: neighbours join until no tally of theirs is small."""
    joined, current, held = (
        np.zeros(len(bin_counts[0]), dtype=np.int64),
        0,
        np.zeros(len(bin_counts)),
    )
    for i, amounts in enumerate(zip(*bin_counts, strict=True)):
        joined[i] = current
        held += amounts
        if held.min() >= SMALLEST_COUNT:
            current, held = current + 1, np.zeros(len(bin_counts))
    return np.minimum(joined, max(current - 1, 0))


def binned(values: Floats, most: int) -> Ints:
    """Each row's bin by quantile, from 0, with no bin small or empty."""
    group = quantile_groups(values, most, np.ones(len(values)))
    return merge_small_bins(np.bincount(group))[group]


def _top(risk: Floats) -> float:
    """The mean of the highest risks."""
    return float(np.sort(risk)[-max(SMALLEST_COUNT, len(risk) // 50) :].mean())


def _curves(sample: Sample, points: Floats, risk: Floats, cutoffs: Floats) -> Curves:
    bin_index = binned(points, 200)
    cases, others = (
        np.cumsum(np.bincount(bin_index, sample.weight * side)[::-1])
        for side in (sample.label, 1 - sample.label)
    )
    # Doubly robust outcomes can be negative, and a curve must not run backwards.
    cases, others = (np.maximum.accumulate(side.clip(1e-12, side[-1])) for side in (cases, others))
    roc = CurveData(np.append(0, others / others[-1]), np.append(0, cases / cases[-1]))
    precision = CurveData(cases / cases[-1], cases / (cases + others))
    if np.isnan(risk).any():
        return Curves(roc, precision)
    grid = np.linspace(-_top(-risk), _top(risk), 50)
    curve = CalibrationCurve(sample, risk)
    return Curves(
        roc,
        precision,
        calibration=CurveData(grid, curve.observed(grid), curve.band(grid)),
        deciles=_deciles(sample, risk),
        net_benefit=CurveData(cutoffs, net_benefit_curve(sample, risk, cutoffs)),
    )


def _deciles(sample: Sample, risk: Floats) -> CurveData:
    """The band holds for all the points at once."""
    decile = quantile_groups(risk, 10, sample.sampling)
    bin_index = merge_small_bins(
        np.bincount(decile, sample.event), np.bincount(decile, ~sample.event)
    )[decile]
    groups = [(sample[bin_index == i], risk[bin_index == i]) for i in np.unique(bin_index)]
    predicted = np.array([group.mean(own).value for group, own in groups])
    risks = [group.incidence() for group, _ in groups]
    errors = [each.error(group.clusters) for each, (group, _) in zip(risks, groups, strict=True)]
    observed = np.clip([each.value for each in risks], 1e-9, 1 - 1e-9)
    margin = simultaneous_z(len(groups)) * np.array(errors) / (observed * (1 - observed))
    band = expit(logit(observed) - margin), expit(logit(observed) + margin)
    return CurveData(predicted, observed, band)


def _risk_histogram(p: Predictions) -> CurveData:
    ends = np.linspace(0, _top(p.risk), 41)[1:]
    bin_index = np.searchsorted(ends[:-1], p.risk)
    shares = np.bincount(bin_index, p.sample.sampling, len(ends)) / p.sample.sampling.sum()
    return CurveData(ends, shares * (np.bincount(bin_index, minlength=len(ends)) >= SMALLEST_COUNT))


def _incidence(grouped: RiskGroupData) -> dict[str, CurveData]:
    """Each curve rises at round times, far enough apart for no step to be a few patients.

    A step stands at the first round time after its last event, and the curve is flat between steps.
    """
    table = LifeTable.of(grouped.sample, grouped.group, int(grouped.group.max()) + 1)
    times = np.linspace(0, grouped.sample.outcomes.window, 31)[1:]
    passed = np.searchsorted(table.times, times * (1 + 1e-12), side="right")
    lines = {}
    for group, curve in enumerate(table.incidence()):
        events = np.append(0, np.cumsum(table.exits[group, :, EVENT]))[passed]
        if events[-1] >= SMALLEST_COUNT:
            new = np.diff(events, prepend=0)
            eventful = np.flatnonzero(new)
            last = eventful[np.diff(merge_small_bins(new[eventful]), append=-1) != 0]
            x = np.concatenate([[0], np.repeat(times[last], 2), times[-1:]])
            risk = np.append(0, np.append(0, curve)[passed[last]])
            lines[str(group + 1)] = CurveData(x, np.repeat(risk, 2))
    return lines
