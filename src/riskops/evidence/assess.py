"""From predictions to evidence."""

from dataclasses import replace

import numpy as np

from riskops.core.arrays import Bools, Floats
from riskops.core.masking import SMALLEST_COUNT, masked
from riskops.evidence.evidence import Evidence, Figures
from riskops.evidence.predictions import Predictions
from riskops.stats import calibration
from riskops.stats.discrimination import auroc
from riskops.stats.estimate import Estimate, ratio


def assess(predictions: Predictions) -> Evidence:
    rows, events = len(predictions.risk), int(predictions.outcomes.event.sum())
    if min(events, rows - events) < SMALLEST_COUNT:
        return Evidence(rows=masked(rows), events=masked(events) if events < rows / 2 else None)
    return Evidence(
        rows=rows,
        events=events,
        model=_performance(predictions, predictions.risk, predictions.risk),
        **_against_baseline(predictions),
        thresholds={name: _decisions(predictions, f) for name, f in predictions.flags.items()},
        subgroups={
            name: {
                level: assess(replace(predictions[levels == level], subgroups={}))
                for level, count in zip(*np.unique(levels, return_counts=True), strict=True)
                if count >= SMALLEST_COUNT
            }
            for name, levels in predictions.subgroups.items()
        },
    )


def _existing(**figures: Estimate | None) -> Figures:
    return {name: figure for name, figure in figures.items() if figure}


def _performance(p: Predictions, points: Floats, risk: Floats) -> Figures:
    event, weight = p.outcomes.event, p.outcomes.weights()
    rows = (event, risk, weight)
    return _existing(
        auroc=auroc(event, points, weight).interval(p.patients, _share),
        brier=calibration.brier(*rows).interval(p.patients, _share),
        oe_ratio=calibration.log_oe_ratio(*rows).interval(p.patients, np.exp),
        calibration_intercept=calibration.calibration_intercept(*rows).interval(p.patients),
        calibration_slope=calibration.calibration_slope(*rows).interval(p.patients),
    )


def _against_baseline(predictions: Predictions) -> dict[str, Figures]:
    if not predictions.baselines:
        return {}
    p = predictions[~np.isnan(predictions.baselines[0].points)]
    baseline, event, weight = p.baselines[0], p.outcomes.event, p.outcomes.weights()
    if min(event.sum(), (~event).sum()) < SMALLEST_COUNT:
        return {}
    areas = auroc(event, p.risk, weight) - auroc(event, baseline.points, weight)
    errors = calibration.brier(event, p.risk, weight) - calibration.brier(
        event, baseline.risk, weight
    )
    return {
        "baseline": _performance(p, baseline.points, baseline.risk),
        "difference": _existing(
            auroc=areas.contrast(p.patients), brier=errors.contrast(p.patients)
        ),
    }


def _decisions(p: Predictions, flagged: Bools) -> Figures:
    event, weight = p.outcomes.event, p.outcomes.weights()

    def share(part: Bools, whole: Bools) -> Estimate | None:
        return ratio(weight * (part & whole), weight * whole).interval(p.patients, _share)

    return _existing(
        sensitivity=share(flagged, event),
        specificity=share(~flagged, ~event),
        ppv=share(event, flagged),
        npv=share(~event, ~flagged),
        share_flagged=share(flagged, np.ones_like(flagged)),
    )


def _share(value: float) -> float:
    return min(max(float(value), 0.0), 1.0)
