"""Tuning on inner folds, then fitting: all that is learned from one set of training rows."""

from dataclasses import dataclass

import numpy as np
import optuna
from scipy.special import expit

from riskops.core.arrays import Floats, Ints
from riskops.model.calibration import Calibrator
from riskops.model.cutoffs import Cutoff
from riskops.model.learners import learner_named
from riskops.model.learners.interface import Learner, Sample
from riskops.model.matrix import Matrix
from riskops.model.predictor import Predictor
from riskops.model.preprocessor import Preprocessor
from riskops.spec import Spec
from riskops.spec.algorithm import Algorithm
from riskops.spec.hyperparameters import HYPERPARAMETERS
from riskops.stats.outcomes import Outcomes
from riskops.training.folds import stratified_folds
from riskops.training.metrics import METRICS
from riskops.training.results import Search, Trial


@dataclass(frozen=True)
class Developed:
    predictor: Predictor
    cutoffs: dict[str, Cutoff]
    search: Search


def develop(name: str, spec: Spec, matrix: Matrix, outcomes: Outcomes, patients: Ints) -> Developed:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    plan, metric = spec.validation, METRICS[spec.validation.metric]
    fold = stratified_folds(patients, outcomes.event, plan.inner, plan.seed)
    event, weight = outcomes.event, outcomes.weights()

    def prepare(
        algorithm: Algorithm, train: Ints, valid: Ints | None
    ) -> tuple[Preprocessor, Learner]:
        learner = learner_named(algorithm.name)
        steps = Preprocessor.fit(matrix[train], learner.needs, spec.preprocessing.impute)

        def sample(rows: Ints) -> Sample:
            return Sample(steps.transform(matrix[rows]), event[rows], weight[rows])

        watched = None if valid is None else sample(valid)
        return steps, learner(sample(train), watched, steps.code_columns, plan.seed)

    trials: list[Trial] = []
    best: tuple[float, Algorithm, Trial, Floats, int] | None = None
    for algorithm in spec.algorithm:
        splits = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(plan.inner)]
        learners = [prepare(algorithm, *split)[1] for split in splits]
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=plan.seed))
        known = HYPERPARAMETERS[algorithm.name]
        for _ in range(plan.trials if algorithm.space else 1):
            asked = study.ask()
            settings = algorithm.settings(
                {
                    key: asked.suggest_categorical(key, span.choices)
                    if span.choices
                    else asked.suggest_float(key, *span.ends, log=span.log)
                    for key, span in algorithm.space.items()
                    if key in known
                }
            )
            risk, rounds = np.empty(len(fold)), 0
            for learner, (_, valid) in zip(learners, splits, strict=True):
                assert learner.valid is not None
                fitted = learner.fit(settings)
                risk[valid] = expit(fitted.margin(learner.valid.design))
                rounds += fitted.rounds or 0
            score = metric.kernel(event, risk, weight)
            study.tell(asked, metric.sign * score)
            trial = Trial(
                number=len(trials),
                algorithm=algorithm.title,
                settings=settings,
                state="complete",
                score=score,
            )
            trials.append(trial)
            if best is None or metric.sign * score < best[0]:
                best = (metric.sign * score, algorithm, trial, risk, rounds // (plan.inner - 1))
    assert best is not None
    _, algorithm, trial, risk, rounds = best
    steps, learner = prepare(algorithm, np.arange(len(fold)), None)
    method = "none" if spec.calibration == "auto" else spec.calibration
    calibrator = Calibrator.fit(method, risk, event, weight)
    return Developed(
        Predictor(algorithm.name, steps, learner.fit(trial.settings, rounds or None), calibrator),
        {
            n: Cutoff.fit(rule, calibrator(risk), event, weight)
            for n, rule in spec.thresholds.items()
        },
        Search(name=name, trials=tuple(trials), best=trial, calibration=calibrator.method),
    )
