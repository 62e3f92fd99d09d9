"""Recalibrating a trained model, to the true prevalence or to another site."""

from dataclasses import replace
from typing import cast

import numpy as np
from scipy.special import logit

from riskops.cohort import AnyPlan, Dataset
from riskops.core.arrays import Floats, Ints
from riskops.core.errors import DataError
from riskops.core.findings import Finding, FindingCode
from riskops.evidence.study import Study
from riskops.model import RiskModel
from riskops.model.calibration import Calibrator
from riskops.model.cutoffs import Cutoff
from riskops.model.horizons import horizon_risks
from riskops.model.tuning import SearchResult
from riskops.spec.thresholds import ThresholdRule
from riskops.stats.calibration import calibration_intercept
from riskops.stats.sample import Sample
from riskops.training.folds import Split, stratified_folds
from riskops.training.held_out import held_out
from riskops.training.horizons import with_horizons
from riskops.training.results import HeldOut, Training

_FOLDS = 5
_MIN_EVENTS = 25
_MIN_EVENTS_FOR_SLOPE = 100


def recalibrate_to_prevalence(
    study: Study, training: Training, before: float | None = None
) -> Training:
    """Shift the log odds from the prevalence that the risks reflect to the one the spec states.

    King and Zeng, Polit Anal 2001;9:137 (prior correction).
    """
    dataset, prevalence = study.dataset, study.spec.prevalence
    if prevalence is None:
        return training
    if study.spec.outcome.horizons:
        raise DataError("A prevalence corrects one window's risks. Remove `outcome.horizons`.")
    sampled = float(dataset.outcomes.event[training.development].mean())
    shift = Calibrator(method="logistic", intercept=logit(prevalence) - logit(before or sampled))
    for_points = Calibrator(method="logistic", intercept=logit(prevalence) - logit(sampled))

    def shifted(held: HeldOut) -> HeldOut:
        points = [b.name for b in dataset.plan.baselines if not b.is_risk]
        mapped = {name: for_points(held.baseline_risks[name]) for name in points}
        return replace(
            held,
            risk=shift(held.risk),
            baseline_risks=held.baseline_risks | mapped,
            algorithms={title: shift(risk) for title, risk in held.algorithms.items()},
        )

    outer = _flagged(study, shifted(training.outer))
    model = _recalibrated(study, training.model, shift, outer, training.development)
    holdout = training.holdout and shifted(training.holdout)
    note = (
        f"Events make up {sampled:.1%} of these rows. Risks were corrected to a stated prevalence "
        f"of {prevalence:.2%} and the metrics weighted to it, so they cannot show whether it is "
        "right."
    )
    return replace(
        training,
        model=model,
        outer=outer,
        holdout=holdout and as_scored_by(model, holdout),
        findings=(*training.findings, Finding.of(FindingCode.RECALIBRATED, note)),
    )


def recalibrate_at_site(study: Study, model: RiskModel, search: SearchResult) -> Training:
    """Each row is evaluated under a recalibration, and cut-offs, fitted to other patients.

    Logistic recalibration: Steyerberg et al., Stat Med 2004;23:2567.
    """
    dataset = study.dataset
    if min(dataset.events, len(dataset) - dataset.events) < _MIN_EVENTS:
        raise DataError(f"Recalibration needs {_MIN_EVENTS} rows with the outcome, and without.")
    all_rows, raw, splits = np.arange(len(dataset)), model.risk(dataset.rows), site_splits(dataset)
    with_slope = dataset.events >= _MIN_EVENTS_FOR_SLOPE

    def fit(rows: Ints) -> Calibrator:
        sample = study.sample(rows, [raw[rows]])
        if with_slope:
            calibrator = Calibrator.fit("logistic", raw[rows], sample.label, sample.weight)
            if calibrator.method != "none":
                return calibrator
        elif np.isfinite(level := calibration_intercept(sample, raw[rows]).value):
            return Calibrator(method="logistic", intercept=level)
        raise DataError("Here the model ranks no better than chance. Train a new one.")

    risk = np.concatenate([fit(split.train)(raw[split.test]) for split in splits])
    outer, calibrator = _flagged(study, held_out(dataset, splits, risk)), fit(all_rows)
    note = (
        f"The log odds were recalibrated on these rows: intercept {calibrator.intercept:.3f}, "
        f"slope {calibrator.slope:.3f}. Each row was evaluated under a recalibration fitted "
        "without its patient."
    )
    model = _recalibrated(
        study, replace(model, plan=cast(AnyPlan, dataset.plan)), calibrator, outer, all_rows
    )
    findings = (Finding.of(FindingCode.RECALIBRATED, note),)
    training = Training(model, all_rows, outer, None, (), search, findings=findings)
    return with_horizons(study.spec, dataset, training)


def site_splits(dataset: Dataset) -> list[Split]:
    fold = stratified_folds(dataset.rows.patients, dataset.outcomes.event, _FOLDS, seed=0)
    return [
        Split(f"fold {k + 1}", np.flatnonzero(fold != k), np.flatnonzero(fold == k), k)
        for k in np.unique(fold).tolist()
    ]


def as_scored_by(model: RiskModel, held: HeldOut) -> HeldOut:
    """With the flags and the earlier risks that the model gives to those risks."""
    flags = {name: cutoff.flags(held.risk) for name, cutoff in model.cutoffs.items()}
    return replace(held, flags=flags, horizons=horizon_risks(model.horizons, held.risk))


def _recalibrated(
    study: Study, model: RiskModel, calibrator: Calibrator, held: HeldOut, rows: Ints
) -> RiskModel:
    sample, rules = study.sample(held.rows, [held.risk]), study.spec.thresholds
    cutoffs = {name: _cutoff(rule, sample, held.risk) for name, rule in rules.items()}
    predictor, development = model.predictor.calibrated(calibrator), study.dataset.rows.take(rows)
    return RiskModel.assemble(model.plan, model.encoding, predictor, cutoffs, development)


def _flagged(study: Study, held: HeldOut) -> HeldOut:
    """Each fold flagged by cut-offs from the other folds of its repeat."""
    flags = {name: np.zeros(len(held.rows), dtype=bool) for name in study.spec.thresholds}
    for own, others in held.fold_sides() if flags else ():
        sample = study.sample(held.rows[others], [held.risk[others]])
        for name, rule in study.spec.thresholds.items():
            flags[name][own] = _cutoff(rule, sample, held.risk[others]).flags(held.risk[own])
    return replace(held, flags=flags)


def _cutoff(rule: ThresholdRule, sample: Sample, risk: Floats) -> Cutoff:
    if rule.top is None:
        return Cutoff.fit(rule, risk, sample.label, sample.weight)
    # A share of the population is a specificity, with every row counted as a non-case.
    as_specificity = ThresholdRule(specificity=1 - rule.top)
    return Cutoff.fit(as_specificity, risk, np.zeros(len(risk), dtype=bool), sample.sampling)
