"""Tuning one algorithm on inner folds."""

from collections.abc import Callable
from dataclasses import dataclass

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

_OPENING_TRIALS = 6
_EVENTS_TO_PRUNE = 50
"""A trial is dropped only once it trails on this many events: fewer are too noisy to tell."""


@dataclass(frozen=True)
class Tuned:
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
    tick: Callable[[], None],
) -> Tuned:
    """Start from good defaults, and drop a trial once it trails the best on the same folds."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    seed = trainers[0].train.problem.seed
    study = optuna.create_study(
        sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=_OPENING_TRIALS)
    )
    space, known = algorithm.space, HYPERPARAMETERS[algorithm.name]
    usual = {key: _nearest(span, known[key].default) for key, span in space.items()}
    cautious = {
        key: _nearest(span, known[key].cautious or usual[key]) for key, span in space.items()
    }
    for start in (usual, cautious):
        study.enqueue_trial(start, skip_if_exists=True)
    distributions = {key: _distribution(span) for key, span in space.items()}
    done: list[Trial] = []
    best: tuple[Trial, list[float], list[Predictor]] | None = None
    for number in range(count_trials(algorithm, trials)):
        asked = study.ask(distributions)
        settings = algorithm.settings(asked.params)
        trial = Trial(number=number, algorithm=algorithm.title, settings=settings, state="failed")
        try:
            losses, predictors = _race(settings, trainers, metric, best[1] if best else [])
        except Exception as error:  # Any library may fail on an odd setting; the search goes on.
            study.tell(asked, state=optuna.trial.TrialState.FAIL)
            done.append(
                trial.model_copy(update={"error": f"{type(error).__name__}: {error}"[:200]})
            )
        else:
            loss, is_complete = float(np.mean(losses)), len(losses) == len(trainers)
            if best and not is_complete:
                loss += float(np.mean(best[1]) - np.mean(best[1][: len(losses)]))
            study.tell(asked, loss)
            state = "complete" if is_complete else "pruned"
            done.append(trial.model_copy(update={"state": state, "score": metric.sign * loss}))
            if is_complete and (best is None or loss < np.mean(best[1])):
                best = (done[-1], losses, predictors)
        tick()
    if best is None:
        raise RiskopsError(f"Every trial of {algorithm.title} failed. The last: {done[-1].error}")
    return Tuned(done, best[0], best[2])


def _race(
    settings: Hyperparameters, trainers: list[FoldTrainer], metric: Metric, to_beat: list[float]
) -> tuple[list[float], list[Predictor]]:
    losses, predictors, events = [], [], 0
    for trainer in trainers:
        assert trainer.valid is not None
        event = trainer.valid.outcomes.event
        predictors.append(trainer.fit(settings))
        risk = trainer.validation_risk(predictors[-1])
        losses.append(metric.sign * metric.kernel(event, risk, trainer.valid.weight))
        if not np.isfinite(risk).all() or not np.isfinite(losses[-1]):
            raise FloatingPointError("the risks or their score are not finite")
        events += event.sum()
        if to_beat and events >= _EVENTS_TO_PRUNE and sum(losses) > sum(to_beat[: len(losses)]):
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
