"""From predictions to evidence."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from riskops.core.arrays import Bools, Floats
from riskops.core.masking import SMALLEST_COUNT, is_small
from riskops.evidence.evidence import (
    AlgorithmComparison,
    BaselineComparison,
    Estimates,
    Evidence,
    FairnessGaps,
    FollowUpSummary,
    ModelMetrics,
    Strata,
)
from riskops.evidence.predictions import (
    BaselineValues,
    Flags,
    Levels,
    Predictions,
    counts,
    has_enough_events,
    with_complement_masked,
)
from riskops.stats.decisions import net_benefit, threshold_metrics
from riskops.stats.discrimination import auroc
from riskops.stats.estimate import Estimate, clip_to_unit, ratio
from riskops.stats.gaps import largest_gap
from riskops.stats.numerics import numeric_context
from riskops.stats.performance import Performance, drop_undefined
from riskops.stats.pooling import pool_metrics
from riskops.stats.sample import Sample
from riskops.stats.smooth import quantiles
from riskops.stats.stays import stay_metrics

MAX_LEVELS = 50


@numeric_context()
def assess(p: Predictions) -> Evidence:
    evidence = overall(p)
    if not evidence.model:
        return evidence
    subgroups = {
        name: _by_level(p, levels, is_modelled=p.sample.augmented is not None)
        for name, levels in p.subgroups.items()
    }
    breakdowns = {
        "follow_up": _follow_up(p.once.sample),
        "fairness": {name: _gaps(p, list(levels.values())) for name, levels in subgroups.items()},
        "sites": p.sites and _strata(p, p.sites),
        "periods": p.periods and _strata(p, p.periods),
        "deciles": _deciles(p),
        "subgroups": subgroups,
        "parts": {name: _component(p, rows) for name, rows in p.parts.items() if len(p.parts) > 1},
    }
    return evidence.model_copy(update=breakdowns)


@numeric_context()
def compare_algorithms(
    sample: Sample, risks: dict[str, Floats], disagreement: float
) -> dict[str, AlgorithmComparison]:
    performances = {
        name: Performance(sample, risk, risk, disagreement) for name, risk in risks.items()
    }
    return {
        name: AlgorithmComparison(
            model=performance.metrics,
            minus={
                label: performance.minus(other)
                for label, other in performances.items()
                if label != name
            },
        )
        for name, performance in performances.items()
    }


@numeric_context()
def overall(p: Predictions) -> Evidence:
    """The model, its baselines and its thresholds, with no breakdown."""
    if not has_enough_events(p.event):
        return Evidence.model_validate(counts(p.event))
    model = p.performance
    baselines = {baseline.name: _compare(p, model, baseline) for baseline in p.baselines}
    return _evidence(
        counts(p.event),
        baselines,
        model=model.metrics,
        thresholds={name: _at_threshold(p, flags) for name, flags in p.flags.items()},
    )


def _evidence(
    size: dict[str, Any], baselines: dict[str, BaselineComparison], **more: Any
) -> Evidence:
    if first := next(iter(baselines.values()), None):
        more |= {"baseline": first.baseline, "difference": first.difference}
    return Evidence(**size, baselines=baselines, **more)


def _compare(p: Predictions, model: Performance, baseline: BaselineValues) -> BaselineComparison:
    applies = ~np.isnan(baseline.points)
    inside = p[applies]
    found: dict[str, Any] = counts(inside.event)
    if not applies.all():
        outside = p[~applies]
        metrics = outside.performance.metrics if has_enough_events(outside.event) else {}
        sides = {
            "inside": ModelMetrics(**found),
            "outside": ModelMetrics(**counts(outside.event), model=metrics),
        }
        sides = with_complement_masked(sides, p.event)
        found |= {"events": sides["inside"].events, "elsewhere": sides["outside"]}
        if is_small(len(outside.event)):
            found["rows"] = found["events"] = None
        model = inside.performance
    if has_enough_events(inside.event):
        reference = inside.performance_of(baseline[applies])
        found |= {"model": model.metrics, "baseline": reference.metrics}
        found["difference"] = model.minus(reference)
    return BaselineComparison(**found)


def _at_threshold(p: Predictions, flags: Flags) -> Estimates:
    metrics = threshold_metrics(p.sample, flags.flagged, flags.cutoff, flags.rules_out)
    if p.stays and not flags.rules_out:
        metrics |= stay_metrics(p.sample, flags.flagged, *p.stays)
    if p.baselines and 0 < flags.cutoff < 1:
        metrics["net_benefit_minus_baseline"] = _gain_over_baseline(p, flags)
    return drop_undefined(metrics)


def _gain_over_baseline(p: Predictions, flags: Flags) -> Estimate | None:
    """Where the first baseline applies, against acting on its risks at the same cut-off."""
    applies = ~np.isnan(p.baselines[0].risk)
    if not has_enough_events(p.sample.event[applies & (p.repeat == 0)]):
        return None
    sample, cutoff = p.sample[applies], flags.cutoff
    gain = net_benefit(sample, (flags.flagged != flags.rules_out)[applies], cutoff)
    gain -= net_benefit(sample, p.baselines[0].risk[applies] >= cutoff, cutoff)
    variance = p.disagreement * gain.error(sample.clusters) ** 2
    return gain.widened(sample.clusters, variance).interval(sample.clusters)


def _follow_up(sample: Sample) -> FollowUpSummary | None:
    if not sample.is_censored:
        return None
    outcomes = sample.outcomes
    ends = np.bincount(np.where(outcomes.censored, 3, outcomes.status)).tolist()
    return FollowUpSummary(
        reached_end=None if any(map(is_small, ends)) else ends[0],
        imputed_share=clip_to_unit(1 - (sample.mean(sample.event) / sample.incidence()).value),
        depends_on_features=sample.augmented is not None,
    )


def _gaps(p: Predictions, levels: list[Evidence]) -> FairnessGaps:
    def at_threshold(name: str, metric: str) -> Estimate | None:
        each = (level.thresholds.get(name, {}).get(metric) for level in levels)
        return largest_gap([found for found in each if found])

    ratios = [level.model["oe_ratio"] for level in levels if "oe_ratio" in level.model]
    return FairnessGaps(
        oe_ratio=largest_gap(ratios, is_ratio=True),
        thresholds={
            name: drop_undefined({m: at_threshold(name, m) for m in ("sensitivity", "net_benefit")})
            for name in p.flags
        },
    )


def _strata(p: Predictions, levels: Levels) -> Strata | None:
    found = _by_level(p, levels)
    if len(found) < 2:
        return None
    return Strata(levels=found, pooled=pool_metrics(level.model for level in found.values()))


def _deciles(p: Predictions) -> dict[str, Estimates]:
    shares = np.arange(10, 100, 10)
    cutoffs = quantiles(p.risk, 1 - shares / 100, p.sample.sampling)
    return {
        f"top_{share}": drop_undefined(threshold_metrics(p.sample, p.risk >= cutoff, cutoff))
        for share, cutoff in zip(shares, cutoffs, strict=True)
    }


def _by_level(p: Predictions, levels: Levels, is_modelled: bool = False) -> dict[str, Evidence]:
    """A level with few patients is not even named: its label may be one patient's own value."""
    sizes = np.bincount(levels.codes[p.repeat == 0], minlength=len(levels.names))
    largest = np.argsort(-sizes, kind="stable")[:MAX_LEVELS]
    found = {
        levels.names[code]: _level(p[rows], is_modelled)
        for code in sorted(largest, key=lambda code: natural_order(levels.names[code]))
        if p.sample.count_patients(rows := levels.codes == code) >= SMALLEST_COUNT
    }
    return with_complement_masked(found, p.event)


def _level(p: Predictions, is_modelled: bool) -> Evidence:
    """A level that was hardly followed to the end, such as the latest period, has no metrics.

    The exception is one whose censoring the doubly robust outcomes have modelled.
    """
    outcomes = p.sample.outcomes
    followed = p.sample.count_patients((outcomes.time >= outcomes.window) & ~outcomes.event)
    if p.sample.is_censored and followed < SMALLEST_COUNT and not is_modelled:
        return Evidence.model_validate(counts(p.event))
    return overall(p)


def natural_order(label: str) -> list[str]:
    """A key that puts `9` before `10`."""
    return [piece.zfill(20) if piece.isdigit() else piece for piece in re.split(r"(\d+)", label)]


def _component(p: Predictions, kind: Bools) -> Evidence:
    """One component of a composite outcome, against rows with no event: discrimination only."""
    sample, once, clusters = p.sample, p.repeat == 0, p.sample.clusters
    sample = replace(sample, augmented=None)  # Those outcomes do not tell the components apart.
    cases, rows = kind & sample.event, kind | ~sample.event

    def discrimination(included: Bools, points: Floats | None) -> dict[str, Any]:
        found: dict[str, Any] = counts(cases[included & once])
        if has_enough_events(cases[included & once]):
            model_auroc = sample.adjusted(auroc(cases, p.risk, sample.weight * included))
            found["model"] = drop_undefined({"auroc": model_auroc.interval(clusters, clip_to_unit)})
            if points is not None:
                baseline_auroc = sample.adjusted(auroc(cases, points, sample.weight * included))
                found["baseline"] = drop_undefined(
                    {"auroc": baseline_auroc.interval(clusters, clip_to_unit)}
                )
                found["difference"] = drop_undefined(
                    {"auroc": (model_auroc - baseline_auroc).contrast(clusters)}
                )
        return found

    def sensitivity(flags: Flags) -> Estimates:
        weight = sample.weight * cases
        share = sample.adjusted(ratio(weight * (flags.flagged != flags.rules_out), weight))
        return drop_undefined(
            {"sensitivity": share.proportion(clusters, sample.count_patients(cases))}
        )

    whole = discrimination(rows, None)
    if "model" not in whole:
        return Evidence(**whole)
    return _evidence(
        whole,
        {
            b.name: BaselineComparison(**discrimination(rows & ~np.isnan(b.points), b.points))
            for b in p.baselines
        },
        thresholds={name: sensitivity(flags) for name, flags in p.flags.items()},
    )
