"""The rows that a search may learn from, and fitting one learner to some of them."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from riskops.core.arrays import Bools, Floats, Ints
from riskops.core.errors import DataError
from riskops.model.learners import learner_named
from riskops.model.learners.interface import Fitted, Sample, Settings
from riskops.model.losses import Cox, Link, Logistic
from riskops.model.matrix import Matrix
from riskops.model.predictor import Predictor
from riskops.model.preprocessor import Preprocessor
from riskops.spec.preprocessing import Preprocessing
from riskops.stats.outcomes import Outcomes

_ENOUGH_NON_CASES = 10_000
_NON_CASES_A_CASE = 2


@dataclass(frozen=True)
class Problem:
    """The whole cohort as numbers. This is all that a worker needs, and is sent to each once."""

    matrix: Matrix
    outcomes: Outcomes
    patients: Ints
    names: list[str]
    preprocessing: Preprocessing
    seed: int
    threads: int = 1


@dataclass(frozen=True)
class Part:
    """Some rows of a problem. Their censoring weights are worked out from these rows alone."""

    problem: Problem
    rows: Ints
    outcomes: Outcomes
    censoring: Floats
    sampling: Floats
    """How many rows each stands for."""

    @classmethod
    def of(cls, problem: Problem, rows: Ints) -> Self:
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

    def thinned(self) -> Self:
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
class Bench:
    """A learner, set up on training rows and perhaps validation rows, for any number of fits."""

    name: str
    train: Part
    valid: Part | None = None
    chosen: Bools | None = None
    """The features that selection kept."""
    case_weight: float = field(init=False, default=1.0)

    def __post_init__(self) -> None:
        problem, kind = self.train.problem, learner_named(self.name)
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
        valid = self._sample(self.valid, self.valid.matrix) if self.valid else None
        self.learner = kind(train, valid, self.steps.code_columns, problem.seed, problem.threads)

    def _sample(self, part: Part, matrix: Matrix) -> Sample:
        design = self.steps.transform(matrix)
        if self.timed:
            return Sample(design, Cox(part.outcomes, part.sampling))
        weight = part.weight * np.where(part.outcomes.event, self.case_weight, 1)
        return Sample(design, Logistic(part.outcomes, weight))

    def fit(self, settings: Settings, rounds: int | None = None) -> Predictor:
        fitted = self.learner.fit(settings, rounds)
        return Predictor(self.name, self.steps, fitted, self._link(fitted))

    def _link(self, fitted: Fitted) -> Link:
        train = self.learner.train
        if isinstance(train.loss, Cox):
            return train.loss.link(fitted.margin(train.design))
        return Link(offset=-np.log(self.case_weight))

    def validation_risk(self, predictor: Predictor) -> Floats:
        assert self.learner.valid is not None
        margin = predictor.fitted.watched
        if margin is None:
            margin = predictor.fitted.margin(self.learner.valid.design)
        return predictor.link(margin)
