"""Nested cross-validation, and the final fit."""

from typing import cast

import numpy as np
from joblib import Parallel, delayed

from riskops.cohort import AnyDefinition, Dataset
from riskops.cohort.attrition import show_attrition
from riskops.core.errors import DataError
from riskops.core.progress import Progress, silent
from riskops.model import RiskModel
from riskops.model.cutoffs import Cutoff
from riskops.model.encoding import Encoding
from riskops.spec import Spec
from riskops.training.baselines import map_points
from riskops.training.folds import stratified_folds
from riskops.training.results import HeldOut, Training
from riskops.training.search import develop


def count_fits(spec: Spec) -> int:
    """The most models that training will fit."""
    plan = spec.validation
    trials = sum(plan.trials if algorithm.space else 1 for algorithm in spec.algorithm)
    return (plan.outer + 1) * (trials * plan.inner + 1)


def train_model(spec: Spec, dataset: Dataset, progress: Progress = silent) -> Training:
    plan, outcomes, patients = spec.validation, dataset.outcomes, dataset.rows.patients
    if min(dataset.events, len(dataset) - dataset.events) < plan.outer * plan.inner:
        raise DataError(f"Too few events or non-events.\n{show_attrition(dataset.attrition)}")
    encoding = Encoding.of(dataset.definition.features, dataset.rows)
    matrix = encoding.matrix(dataset.rows)
    fold = stratified_folds(patients, outcomes.event, plan.outer, plan.seed)
    sets = {f"fold {k + 1}": np.flatnonzero(fold != k) for k in range(plan.outer)}
    everyone = sets["final"] = np.arange(len(dataset))
    developed = []
    progress("Searching", 0, len(sets))
    for result in Parallel(-1, prefer="threads", return_as="generator")(
        delayed(develop)(name, spec, matrix[rows], outcomes[rows], patients[rows])
        for name, rows in sets.items()
    ):
        developed.append(result)
        progress("Searching", len(developed), len(sets))
    *folds, final = developed
    risk = np.empty(len(dataset))
    flags = {name: np.empty(len(dataset), dtype=bool) for name in spec.thresholds}
    baselines = {b.name: b.read(dataset.rows.values) for b in dataset.definition.baselines}
    mapped = {name: values.copy() for name, values in baselines.items()}
    for k, result in enumerate(folds):
        test = np.flatnonzero(fold == k)
        risk[test] = result.predictor.risk(matrix[test])
        for name, cutoff in result.cutoffs.items():
            flags[name][test] = cutoff.flags(risk[test])
        for baseline in dataset.definition.baselines:
            if not baseline.is_risk:
                points = baselines[baseline.name]
                mapped[baseline.name][test] = map_points(
                    points[fold != k], outcomes[fold != k], points[test]
                )
    cutoffs = {
        name: Cutoff.fit(rule, risk, outcomes.event, outcomes.weights())
        for name, rule in spec.thresholds.items()
    }
    definition = cast(AnyDefinition, dataset.definition)
    return Training(
        model=RiskModel.assemble(definition, encoding, final.predictor, cutoffs, dataset.rows),
        development=everyone,
        outer=HeldOut(everyone, fold, np.zeros_like(fold), risk, flags, mapped),
        holdout=None,
        folds=tuple(result.search for result in folds),
        final=final.search,
    )
