"""Nested cross-validation, and the final fit.

Varma and Simon, BMC Bioinformatics 2006;7:91.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import cast

import numpy as np

from riskops.cohort import AnyPlan, Dataset
from riskops.core.errors import SpecError
from riskops.core.findings import Finding, FindingCode
from riskops.core.masking import show_count
from riskops.core.progress import Progress, silent
from riskops.model import RiskModel
from riskops.model.encoding import Encoding
from riskops.model.learners import learner_named
from riskops.model.predictor import Predictor
from riskops.spec import Spec
from riskops.stats.performance import fold_disagreement
from riskops.training.checkpoints import Checkpoints
from riskops.training.feature_selection import check_selection
from riskops.training.fold_trainer import TrainingData
from riskops.training.folds import Split, plan_splits
from riskops.training.held_out import held_out
from riskops.training.horizons import require_horizon_events, with_horizons
from riskops.training.jobs import JobResult
from riskops.training.learning_curves import average_curves
from riskops.training.results import HeldOut, Training
from riskops.training.search import count_trials
from riskops.training.workers import run_locally, run_on_cluster


def count_fits(spec: Spec, splits: list[Split]) -> int:
    """The most models that the searches will fit. Pruning spares many of them."""
    each = _trials(spec) * spec.validation.inner + len(spec.algorithm)
    return len(splits) * each


def train_model(
    spec: Spec,
    dataset: Dataset,
    progress: Progress = silent,
    cluster: str | None = None,
    checkpoints: Checkpoints | None = None,
    splits: list[Split] | None = None,
) -> Training:
    """Run nested cross-validation and fit the final model.

    The result depends on the spec and the data, and not on where the work runs.

    Args:
        progress: Called with the stage, the trials done and their total.
        cluster: A Dask scheduler's address. By default, folds run on the local cores.
        checkpoints: Where finished folds are saved, and resumed from.
        splits: The final split, then the outer ones. By default, those of `plan_splits`.

    Raises:
        DataError: There are too few events for the folds, or the final fit did not converge.
        SpecError: The preprocessing does not suit the features or an algorithm.
        RiskopsError: Every trial of an algorithm failed, or the cluster did.
    """
    final, *outer = splits = splits or plan_splits(spec, dataset)
    require_horizon_events(spec, dataset)
    development = dataset.rows.take(final.train)
    encoding = Encoding.of(dataset.plan.features, development)
    check_selection(spec, encoding.names)
    data = TrainingData(
        matrix=encoding.matrix(dataset.rows),
        outcomes=dataset.outcomes,
        patients=dataset.rows.patients,
        names=encoding.names,
        preprocessing=spec.preprocessing,
        seed=spec.validation.seed,
    )
    _check_missing_values(spec, data)
    results = _run(spec, data, splits, progress, cluster, checkpoints)
    pooled = _held_out(dataset, [(split, results[split.name]) for split in outer])
    last = results[final.name]
    plan, predictor = (
        cast(AnyPlan, dataset.plan),
        Predictor.from_files(last.predictor),
    )
    training = Training(
        model=RiskModel.assemble(plan, encoding, predictor, last.cutoffs, development),
        development=final.train,
        outer=pooled,
        holdout=_held_out(dataset, [(final, last)]) if len(final.test) else None,
        folds=tuple(results[split.name].search for split in outer),
        final=last.search,
        fold_times={s.name: times for s in outer if (times := results[s.name].times)},
        curves=average_curves([results[split.name].curves for split in outer]),
        agreement=results[outer[0].name].agreement,
        findings=tuple(_findings(spec, dataset, final, list(results.values()))),
    )
    return with_horizons(spec, dataset, training)


def _trials(spec: Spec) -> int:
    return sum(count_trials(algorithm, spec.validation.trials) for algorithm in spec.algorithm)


def _check_missing_values(spec: Spec, data: TrainingData) -> None:
    if spec.preprocessing.impute != "none":
        return
    incomplete = np.flatnonzero(np.isnan(data.matrix.dense).any(axis=0) & ~data.matrix.categorical)
    for algorithm in spec.algorithm:
        if len(incomplete) and learner_named(algorithm.name).requirements.imputed:
            name = data.names[incomplete[0]]
            message = f"{algorithm.name} cannot take missing values, and `{name}` has some."
            raise SpecError([spec.problem(["preprocessing", "impute"], message)])


def _run(
    spec: Spec,
    data: TrainingData,
    splits: list[Split],
    progress: Progress,
    cluster: str | None,
    checkpoints: Checkpoints | None,
) -> dict[str, JobResult]:
    saved = {split.name: checkpoints and checkpoints.load(split) for split in splits}
    results = {name: result for name, result in saved.items() if result}
    stage = f"Resuming after {len(results)} of {len(splits)} searches" if results else "Searching"
    each, total = _trials(spec), _trials(spec) * len(splits)
    steps = count(each * len(results))
    progress(stage, next(steps), total)
    if waiting := [split for split in splits if split.name not in results]:
        finished = (
            run_on_cluster(cluster, spec, data, waiting)
            if cluster
            else run_locally(spec, data, waiting, lambda: progress(stage, next(steps), total))
        )
        for split, result in finished:
            results[split.name] = result
            if checkpoints:
                checkpoints.save(split, result)
            if cluster:
                progress(stage, each * len(results), total)
    return results


def _held_out(dataset: Dataset, tested: list[tuple[Split, JobResult]]) -> HeldOut:
    splits, results = [split for split, _ in tested], [result for _, result in tested]
    titles = sorted(results[0].risks)
    common = [
        np.frombuffer(result.common[result.search.best.algorithm])
        for split, result in tested
        if not (split.is_final or split.repeat)
    ]
    return replace(
        held_out(dataset, splits, np.concatenate([result.risk() for result in results])),
        disagreement=fold_disagreement(common) if common else 0.0,
        flags={
            name: np.concatenate([result.cutoffs[name].flags(result.risk()) for result in results])
            for name in results[0].cutoffs
        },
        algorithms={
            title: np.concatenate([result.risk(title) for result in results])
            for title in (titles if len(titles) > 1 else ())
        },
    )


def _findings(
    spec: Spec, dataset: Dataset, final: Split, results: list[JobResult]
) -> Iterator[Finding]:
    for algorithm in spec.algorithm:
        if dataset.outcomes.timed and not learner_named(algorithm.name).survival:
            yield Finding.of(
                FindingCode.NO_SURVIVAL_LOSS,
                f"{algorithm.title} has no survival loss. It was fitted as a classifier at the end "
                "of the window, allowing for censoring.",
            )
    if unused := len(dataset) - len(final.train) - len(final.test):
        yield Finding.of(
            FindingCode.ROWS_UNUSED,
            f"{show_count(unused)} rows were used for neither development nor the holdout: their "
            "outcome window spans the cut, or their patient has rows before it.",
            unused,
        )
    if failed := [t for result in results for t in result.search.trials if t.state == "failed"]:
        message = (
            f"Trials that failed and were skipped: {len(failed)}. The first: {failed[0].error}"
        )
        yield Finding.of(FindingCode.TRIALS_FAILED, message)
