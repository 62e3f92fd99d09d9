"""The Optuna pruner that stops a trial once it trails the best one on the same inner folds."""

import math
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from optuna import Study, Trial
from optuna.pruners import BasePruner
from optuna.trial import FrozenTrial, TrialState

_MIN_EVENTS = 50
"""On fewer validation events, a difference in loss is too noisy to prune on."""
_TPE_GOOD_SHARE = 0.1
"""TPE models at most this share of the finished trials, rounded up, as the good ones."""


class PairedFoldPruner(BasePruner):
    """For a study that minimises, whose trials report the loss of inner fold k at step k.

    Args:
        events: The number of validation events in each inner fold.
        trials: The number of trials that the study will run.
    """

    def __init__(self, events: Sequence[int], trials: int) -> None:
        self._events_so_far, self._trials = list(accumulate(events)), trials

    def prune(self, study: Study, trial: FrozenTrial) -> bool:
        losses = _losses(trial)
        if not 0 < len(losses) < len(self._events_so_far):
            return False
        if self._events_so_far[len(losses) - 1] < _MIN_EVENTS:
            return False
        best = self._best_losses(study)
        return bool(best) and sum(losses) > sum(best[: len(losses)])

    def tell_pruned(self, study: Study, trial: Trial, losses: list[float]) -> float:
        """End a pruned trial, and return its mean loss as projected over all the folds.

        TPE ranks a pruned trial below every complete one, which would waste a near miss. So one
        that may yet count among the good trials is told with its projected loss instead.
        """
        best = self._best_losses(study)
        projected = float(np.mean(losses)) + float(np.mean(best) - np.mean(best[: len(losses)]))
        better = sum(other.values[0] < projected for other in _complete(study))
        if better >= math.ceil(_TPE_GOOD_SHARE * self._trials):
            study.tell(trial, state=TrialState.PRUNED)
        else:
            study.tell(trial, projected)
        return projected

    def _best_losses(self, study: Study) -> list[float]:
        """Each fold's loss in the best trial that ran on every fold; empty if none has."""
        folds = len(self._events_so_far)
        finished = [trial for trial in _complete(study) if len(trial.intermediate_values) == folds]
        return _losses(min(finished, key=lambda trial: trial.values[0])) if finished else []


def _complete(study: Study) -> list[FrozenTrial]:
    return study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])


def _losses(trial: FrozenTrial) -> list[float]:
    return [loss for _, loss in sorted(trial.intermediate_values.items())]
