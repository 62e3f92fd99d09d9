"""Tuning one algorithm on inner folds."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution

from riskops.core.errors import RiskopsError
from riskops.model.learners.interface import Hyperparameters
from riskops.model.predictor import Predictor
from riskops.model.tuning import Trial
from riskops.spec.algorithm import Algorithm
from riskops.spec.hyperparameters import HYPERPARAMETERS, Range
from riskops.training.fold_trainer import FoldTrainer
from riskops.training.metrics import Metric
from riskops.training.pruning import PairedFoldPruner

_STARTUP_TRIALS = 6


@dataclass(frozen=True)
class TuningResult:
    trials: list[Trial]
    best: Trial
    predictors: list[Predictor]
    """The best trial's model in each inner fold."""


def count_trials(algorithm: Algorithm, trials: int) -> int:
    return trials if algorithm.space else 1


def tune(
    algorithm: Algorithm,
    trainers: list[FoldTrainer],
    metric: Metric,
    trials: int,
    on_trial: Callable[[], None],
) -> TuningResult:
    """Search with TPE (Bergstra et al., NeurIPS 2011), starting from two sets of defaults.

    Raises:
        RiskopsError: Every trial failed.
    """
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    seed, trials = trainers[0].train.data.seed, count_trials(algorithm, trials)
    events = [int(trainer.valid.outcomes.event.sum()) for trainer in trainers if trainer.valid]
    pruner = PairedFoldPruner(events, trials)
    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=_STARTUP_TRIALS)
    study = optuna.create_study(sampler=sampler, pruner=pruner)
    space, known = algorithm.space, HYPERPARAMETERS[algorithm.name]
    defaults = {key: _nearest(span, known[key].default) for key, span in space.items()}
    cautious = {
        key: _nearest(span, known[key].cautious or defaults[key]) for key, span in space.items()
    }
    for start in (defaults, cautious):
        study.enqueue_trial(start, skip_if_exists=True)
    distributions = {key: _distribution(span) for key, span in space.items()}
    done: list[Trial] = []
    best: tuple[Trial, list[Predictor]] | None = None
    best_loss = np.inf
    for number in range(trials):
        running = study.ask(distributions)
        hyperparams = algorithm.settings(running.params)
        trial = partial(Trial, number=number, algorithm=algorithm.title, settings=hyperparams)
        try:
            losses, predictors = _cross_validate(running, hyperparams, trainers, metric)
        except Exception as error:  # Any library may fail on an odd setting; the search goes on.
            study.tell(running, state=optuna.trial.TrialState.FAIL)
            # A library's message can quote a patient's values, and trials are stored.
            cause = str(error) if isinstance(error, RiskopsError) else type(error).__name__
            done.append(trial(state="failed", error=cause))
        else:
            if len(losses) < len(trainers):
                loss = pruner.tell_pruned(study, running, losses)
                done.append(trial(state="pruned", score=metric.sign * loss))
            else:
                loss = float(np.mean(losses))
                study.tell(running, loss)
                done.append(trial(state="complete", score=metric.sign * loss))
                if loss < best_loss:
                    best, best_loss = (done[-1], predictors), loss
        on_trial()
    if best is None:
        raise RiskopsError(f"Every trial of {algorithm.title} failed. The last: {done[-1].error}")
    return TuningResult(done, *best)


def _cross_validate(
    trial: optuna.Trial, hyperparams: Hyperparameters, trainers: list[FoldTrainer], metric: Metric
) -> tuple[list[float], list[Predictor]]:
    """The loss and the model of each inner fold, until the trial is pruned."""
    losses, predictors = [], []
    for fold, trainer in enumerate(trainers):
        assert trainer.valid is not None
        event = trainer.valid.label
        predictors.append(trainer.fit(hyperparams))
        risk = trainer.validation_risk(predictors[-1])
        losses.append(metric.sign * metric.compute(event, risk, trainer.valid.weight))
        if not np.isfinite(risk).all() or not np.isfinite(losses[-1]):
            raise RiskopsError("The risks or their validation metric are not finite.")
        trial.report(losses[-1], fold)
        if trial.should_prune():
            break
    return losses, predictors


def _distribution(span: Range) -> BaseDistribution:
    if span.choices:
        return CategoricalDistribution(span.choices)
    return FloatDistribution(*span.ends, log=span.log)


def _nearest(span: Range, value: float) -> float:
    if span.choices:
        return min(span.choices, key=lambda choice: abs(choice - value))
    return float(np.clip(value, *span.ends))
