"""From predictions to evidence."""

import re
from typing import Any

import numpy as np

from riskops.core.arrays import Bools, Floats
from riskops.core.masking import SMALLEST_COUNT
from riskops.evidence.evidence import (
    AlgorithmComparison,
    BaselineComparison,
    Estimates,
    Evidence,
    ModelMetrics,
)
from riskops.evidence.predictions import (
    BaselineValues,
    Flags,
    Levels,
    Predictions,
    counts,
    has_enough_events,
)
from riskops.stats.decisions import threshold_metrics
from riskops.stats.discrimination import auroc
from riskops.stats.estimate import clip_to_unit, ratio
from riskops.stats.numerics import numeric_context
from riskops.stats.performance import Performance, drop_undefined
from riskops.stats.sample import Sample
from riskops.stats.smooth import quantiles
from riskops.stats.stays import stay_metrics

MAX_LEVELS = 50


@numeric_context()
def assess(p: Predictions) -> Evidence:
    evidence = _overall(p)
    if not evidence.model:
        return evidence
    breakdowns = {
        "deciles": _deciles(p),
        "subgroups": {name: _by_level(p, levels) for name, levels in p.subgroups.items()},
        "parts": {name: _component(p, rows) for name, rows in p.parts.items() if len(p.parts) > 1},
    }
    return evidence.model_copy(update=breakdowns)


@numeric_context()
def compare_algorithms(sample: Sample, risks: dict[str, Floats]) -> dict[str, AlgorithmComparison]:
    performances = {name: Performance(sample, risk, risk) for name, risk in risks.items()}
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


def _overall(p: Predictions) -> Evidence:
    if not has_enough_events(p.event):
        return Evidence.model_validate(counts(p.event))
    model = Performance(p.sample, p.risk, p.risk)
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
        elsewhere = Performance(outside.sample, outside.risk, outside.risk)
        metrics = elsewhere.metrics if has_enough_events(outside.event) else {}
        found["elsewhere"] = ModelMetrics(**counts(outside.event), model=metrics)
        model = Performance(inside.sample, inside.risk, inside.risk)
    if has_enough_events(inside.event):
        reference = Performance(inside.sample, baseline.points[applies], baseline.risk[applies])
        found |= {"model": model.metrics, "baseline": reference.metrics}
        found["difference"] = model.minus(reference)
    return BaselineComparison(**found)


def _at_threshold(p: Predictions, flags: Flags) -> Estimates:
    metrics = threshold_metrics(p.sample, flags.flagged, flags.cutoff, flags.rules_out)
    if p.stays and not flags.rules_out:
        metrics |= stay_metrics(p.sample, flags.flagged, *p.stays)
    return drop_undefined(metrics)


def _deciles(p: Predictions) -> dict[str, Estimates]:
    shares = np.arange(10, 100, 10)
    cutoffs = quantiles(p.risk, 1 - shares / 100, p.sample.sampling)
    return {
        f"top_{share}": drop_undefined(threshold_metrics(p.sample, p.risk >= cutoff, cutoff))
        for share, cutoff in zip(shares, cutoffs, strict=True)
    }


def _by_level(p: Predictions, levels: Levels) -> dict[str, Evidence]:
    """A level with few patients is not even named: its label may be one patient's own value."""
    sizes = np.bincount(levels.codes[p.repeat == 0], minlength=len(levels.names))
    largest = np.argsort(-sizes, kind="stable")[:MAX_LEVELS]
    return {
        levels.names[code]: _overall(p[rows])
        for code in sorted(largest, key=lambda code: natural_order(levels.names[code]))
        if p.sample.count_patients(rows := levels.codes == code) >= SMALLEST_COUNT
    }


def natural_order(label: str) -> list[str]:
    """A key that puts `9` before `10`."""
    return [piece.zfill(20) if piece.isdigit() else piece for piece in re.split(r"(\d+)", label)]


def _component(p: Predictions, kind: Bools) -> Evidence:
    """One component of a composite outcome, against rows with no event: discrimination only."""
    sample, once, clusters = p.sample, p.repeat == 0, p.sample.clusters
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
