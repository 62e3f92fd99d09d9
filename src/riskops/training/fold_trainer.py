"""The rows that a search may learn from, and fitting one learner to some of them."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from riskops.core.arrays import Bools, Floats, Ints
from riskops.core.errors import DataError
from riskops.model.learners import learner_named
from riskops.model.learners.interface import Hyperparameters, LearnerData
from riskops.model.losses import CoxLoss, LogisticLoss
from riskops.model.matrix import Matrix
from riskops.model.predictor import Predictor
from riskops.model.preprocessor import Preprocessor
from riskops.spec.algorithm import Algorithm
from riskops.spec.preprocessing import Preprocessing
from riskops.stats.outcomes import Outcomes

_ENOUGH_NON_CASES = 10_000
_NON_CASES_A_CASE = 2
_TRIAL_RATE = 0.12
_EVENTS_TO_HURRY = 1000
"""With fewer events, long steps rank the trials wrongly."""


@dataclass(frozen=True)
class TrainingData:
    """The whole cohort as numbers. This is all that a worker needs, and is sent to each once."""

    matrix: Matrix
    outcomes: Outcomes
    patients: Ints
    names: list[str]
    preprocessing: Preprocessing
    seed: int
    threads: int = 1


@dataclass(frozen=True)
class Subset:
    """Some rows of a problem. Their censoring weights are worked out from these rows alone."""

    problem: TrainingData
    rows: Ints
    outcomes: Outcomes
    censoring: Floats
    sampling: Floats
    """How many rows each stands for."""

    @classmethod
    def of(cls, problem: TrainingData, rows: Ints) -> Self:
        outcomes = problem.outcomes[rows]
        return cls(problem, rows, outcomes, outcomes.weights(), np.ones(len(rows)))

    def __getitem__(self, kept: Bools) -> Self:
        parts = (self.rows, self.outcomes, self.censoring, self.sampling)
        return type(self)(self.problem, *(part[kept] for part in parts))  # type: ignore[arg-type]

    @property
    def matrix(self) -> Matrix:
        return self.problem.matrix[self.rows]

    @property
    def weight(self) -> Floats:
        return self.censoring * self.sampling

    def downsample_negatives(self) -> Self:
        """Every case, and no more non-cases than a search needs, weighted to stand for the rest.

        Past a few for each case, non-cases add little. A small cohort keeps them all.
        """
        spare = np.flatnonzero(self.outcomes.time >= self.outcomes.window)
        spare = spare[~self.outcomes.event[spare]]
        wanted = max(_ENOUGH_NON_CASES, _NON_CASES_A_CASE * int(self.outcomes.event.sum()))
        if len(spare) <= wanted:
            return self
        sampling = np.ones(len(self.rows))
        sampling[spare] = 0
        sampling[np.random.default_rng(self.problem.seed).choice(spare, wanted, False)] = (
            len(spare) / wanted
        )
        return replace(self, sampling=sampling)[sampling > 0]


@dataclass
class FoldTrainer:
    """A learner, set up on training rows and perhaps validation rows, for any number of fits."""

    algorithm: Algorithm
    train: Subset
    valid: Subset | None = None
    chosen: Bools | None = None
    """The features that selection kept."""
    case_weight: float = field(init=False, default=1.0)

    def __post_init__(self) -> None:
        problem, kind = self.train.problem, learner_named(self.algorithm.name)
        self.timed = problem.outcomes.timed and kind.survival
        if not self.timed:
            self.train = self.train[self.train.censoring > 0]
        if problem.preprocessing.class_weight == "balanced":
            event, weight = self.train.outcomes.event, self.train.weight
            self.case_weight = float(weight @ ~event / (weight @ event))
        matrix = self.train.matrix
        self.steps = Preprocessor.fit(matrix, kind.needs, problem.preprocessing.impute, self.chosen)
        if not len(self.steps.origins(0)):
            raise DataError("No feature varies among the training rows, so nothing can be learned.")
        train = self._sample(self.train, matrix)
        self._valid = self._sample(self.valid, self.valid.matrix) if self.valid else None
        watched = self._valid if self.algorithm.stops_early else None
        can_hurry = kind.boosted and watched and "learning_rate" not in self.algorithm.space
        self._hurried = bool(can_hurry) and train.loss.event.sum() >= _EVENTS_TO_HURRY
        self.learner = kind(train, watched, self.steps.code_columns, problem.seed, problem.threads)

    def _sample(self, part: Subset, matrix: Matrix) -> LearnerData:
        design = self.steps.transform(matrix)
        if self.timed:
            return LearnerData(design, CoxLoss(part.outcomes, part.sampling))
        return LearnerData(design, LogisticLoss(part.outcomes, part.weight, self.case_weight))

    def fit(self, settings: Hyperparameters, rounds: int | None = None) -> Predictor:
        """With many events, boosted trials take long steps; the kept model takes its own."""
        haste = max(_TRIAL_RATE / settings["learning_rate"], 1) if self._hurried else 1
        if haste > 1:
            settings = settings | {"learning_rate": _TRIAL_RATE}
        fitted = self.learner.fit(settings, rounds)
        fitted.rounds = fitted.rounds and round(fitted.rounds * haste)
        return Predictor(self.algorithm.name, self.steps, fitted, self.learner.link(fitted))

    def validation_risk(self, predictor: Predictor) -> Floats:
        assert self._valid is not None
        margin = predictor.fitted.watched
        if margin is None:
            margin = predictor.fitted.margin(self._valid.design)
        return predictor.link(margin)
