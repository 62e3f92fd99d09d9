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
from riskops.stats.decisions import decisions
from riskops.stats.discrimination import auroc
from riskops.stats.estimate import ratio, within_unit
from riskops.stats.numerics import numeric_context
from riskops.stats.performance import Performance, existing
from riskops.stats.sample import Sample
from riskops.stats.smooth import quantiles
from riskops.stats.stays import over_stays

MAX_LEVELS = 50


@numeric_context()
def assess(p: Predictions) -> Evidence:
    evidence = _core(p)
    if not evidence.model:
        return evidence
    breakdowns = {
        "deciles": _deciles(p),
        "subgroups": {name: _by_level(p, levels) for name, levels in p.subgroups.items()},
        "parts": {name: _part(p, rows) for name, rows in p.parts.items() if len(p.parts) > 1},
    }
    return evidence.model_copy(update=breakdowns)


@numeric_context()
def compare_algorithms(sample: Sample, risks: dict[str, Floats]) -> dict[str, AlgorithmComparison]:
    sides = {name: Performance(sample, risk, risk) for name, risk in risks.items()}
    return {
        name: AlgorithmComparison(
            model=side.figures,
            minus={rival: side.minus(other) for rival, other in sides.items() if rival != name},
        )
        for name, side in sides.items()
    }


def _core(p: Predictions) -> Evidence:
    if not has_enough_events(p.event):
        return Evidence.model_validate(counts(p.event))
    model = Performance(p.sample, p.risk, p.risk)
    baselines = {baseline.name: _compare(p, model, baseline) for baseline in p.baselines}
    return _evidence(
        counts(p.event),
        baselines,
        model=model.figures,
        thresholds={name: _at(p, flags) for name, flags in p.flags.items()},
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
        there = Performance(outside.sample, outside.risk, outside.risk)
        figures = there.figures if has_enough_events(outside.event) else {}
        found["elsewhere"] = ModelMetrics(**counts(outside.event), model=figures)
        model = Performance(inside.sample, inside.risk, inside.risk)
    if has_enough_events(inside.event):
        rival = Performance(inside.sample, baseline.points[applies], baseline.risk[applies])
        found |= {"model": model.figures, "baseline": rival.figures}
        found["difference"] = model.minus(rival)
    return BaselineComparison(**found)


def _at(p: Predictions, flags: Flags) -> Estimates:
    figures = decisions(p.sample, flags.flagged, flags.cutoff, flags.rules_out)
    if p.stays and not flags.rules_out:
        figures |= over_stays(p.sample, flags.flagged, *p.stays)
    return existing(figures)


def _deciles(p: Predictions) -> dict[str, Estimates]:
    shares = np.arange(10, 100, 10)
    cutoffs = quantiles(p.risk, 1 - shares / 100, p.sample.sampling)
    return {
        f"top_{share}": existing(decisions(p.sample, p.risk >= cutoff, cutoff))
        for share, cutoff in zip(shares, cutoffs, strict=True)
    }


def _by_level(p: Predictions, levels: Levels) -> dict[str, Evidence]:
    """A level with few patients is not even named: its label may be one patient's own value."""
    sizes = np.bincount(levels.codes[p.repeat == 0], minlength=len(levels.names))
    largest = np.argsort(-sizes, kind="stable")[:MAX_LEVELS]
    return {
        levels.names[code]: _core(p[rows])
        for code in sorted(largest, key=lambda code: natural_order(levels.names[code]))
        if p.sample.count_patients(rows := levels.codes == code) >= SMALLEST_COUNT
    }


def natural_order(label: str) -> list[str]:
    """A key that puts `9` before `10`."""
    return [piece.zfill(20) if piece.isdigit() else piece for piece in re.split(r"(\d+)", label)]


def _part(p: Predictions, kind: Bools) -> Evidence:
    """Events of one kind against rows with none. The risks are for any kind, so only rank them."""
    sample, once, clusters = p.sample, p.repeat == 0, p.sample.clusters
    cases, rows = kind & sample.event, kind | ~sample.event

    def ranked(among: Bools, points: Floats | None) -> dict[str, Any]:
        found: dict[str, Any] = counts(cases[among & once])
        if has_enough_events(cases[among & once]):
            ours = sample.adjusted(auroc(cases, p.risk, sample.weight * among))
            found["model"] = existing({"auroc": ours.interval(clusters, within_unit)})
            if points is not None:
                theirs = sample.adjusted(auroc(cases, points, sample.weight * among))
                found["baseline"] = existing({"auroc": theirs.interval(clusters, within_unit)})
                found["difference"] = existing({"auroc": (ours - theirs).contrast(clusters)})
        return found

    def caught(flags: Flags) -> Estimates:
        weight = sample.weight * cases
        share = sample.adjusted(ratio(weight * (flags.flagged != flags.rules_out), weight))
        return existing({"sensitivity": share.proportion(clusters, sample.count_patients(cases))})

    whole = ranked(rows, None)
    if "model" not in whole:
        return Evidence(**whole)
    return _evidence(
        whole,
        {
            b.name: BaselineComparison(**ranked(rows & ~np.isnan(b.points), b.points))
            for b in p.baselines
        },
        thresholds={name: caught(flags) for name, flags in p.flags.items()},
    )
