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
from riskops.stats.censoring import completed_labels
from riskops.stats.outcomes import Outcomes

_MIN_NEGATIVES = 10_000
_NEGATIVES_PER_EVENT = 2
_SEARCH_LEARNING_RATE = 0.12
_MIN_EVENTS_FOR_SEARCH_RATE = 1000
"""With fewer events, a high learning rate ranks the trials wrongly."""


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
    """Some rows of the training data, with censoring allowed for from them alone."""

    data: TrainingData
    rows: Ints
    outcomes: Outcomes
    label: Floats
    """How far each row counts as a case. It is read together with `weight`."""
    censoring_weight: Floats
    sampling_weight: Floats
    """How many rows each stands for."""

    @classmethod
    def of(cls, data: TrainingData, rows: Ints) -> Self:
        """Censored rows get completed labels if censoring depends on features, or else weight 0."""
        outcomes, ones = data.outcomes[rows], np.ones(len(rows))
        if outcomes.censored.any():
            label = completed_labels(outcomes, data.patients[rows], data.matrix[rows].covariates())
            if label is not None:
                return cls(data, rows, outcomes, label, ones, ones)
        return cls(data, rows, outcomes, outcomes.event * ones, outcomes.weights(), ones)

    def __getitem__(self, kept: Bools | Ints) -> Self:
        fields = (self.rows, self.outcomes, self.label, self.censoring_weight, self.sampling_weight)
        return type(self)(self.data, *(values[kept] for values in fields))  # type: ignore[arg-type]

    def part(self, kept: Bools) -> Self:
        """Some rows to fit to. Completed labels are costly, so they are kept; weights are not."""
        part = self[kept]
        if self.censoring_weight[self.outcomes.censored].any():
            return part
        return replace(part, censoring_weight=part.outcomes.weights())

    def as_classes(self) -> Self:
        """For a classifier: a row with a completed label is a non-case, and at the end a case."""
        split = np.flatnonzero(self.label % 1)
        if not len(split):
            return self
        both = self[np.append(np.arange(len(self.rows)), split)]
        event = np.append(self.label == 1, np.ones(len(split), dtype=bool))
        weight = both.censoring_weight * np.where(event, both.label, 1 - both.label)
        return replace(
            both, outcomes=Outcomes.binary(event), label=event * 1.0, censoring_weight=weight
        )

    @property
    def matrix(self) -> Matrix:
        return self.data.matrix[self.rows]

    @property
    def weight(self) -> Floats:
        return self.censoring_weight * self.sampling_weight

    def downsample_negatives(self) -> Self:
        """Every case, and no more non-cases than a search needs, weighted to stand for the rest.

        Past a few for each case, non-cases add little. A small cohort keeps them all.
        """
        negatives = np.flatnonzero(self.outcomes.time >= self.outcomes.window)
        negatives = negatives[~self.outcomes.event[negatives]]
        sample_size = max(_MIN_NEGATIVES, _NEGATIVES_PER_EVENT * int(self.outcomes.event.sum()))
        if len(negatives) <= sample_size:
            return self
        sampling_weight = np.ones(len(self.rows))
        sampling_weight[negatives] = 0
        sampling_weight[
            np.random.default_rng(self.data.seed).choice(negatives, sample_size, False)
        ] = len(negatives) / sample_size
        return replace(self, sampling_weight=sampling_weight)[sampling_weight > 0]


@dataclass
class FoldTrainer:
    """A learner, set up on training rows and perhaps validation rows, for any number of fits."""

    algorithm: Algorithm
    train: Subset
    valid: Subset | None = None
    selected: Bools | None = None
    """The features that selection kept."""
    case_weight: float = field(init=False, default=1.0)

    def __post_init__(self) -> None:
        data, learner_class = self.train.data, learner_named(self.algorithm.name)
        self.timed = data.outcomes.timed and learner_class.survival
        if not self.timed:
            self.train = self.train[self.train.censoring_weight > 0]
        if data.preprocessing.class_weight == "balanced":
            event, weight = self.train.label, self.train.weight
            self.case_weight = float(weight @ (1 - event) / (weight @ event))
        matrix = self.train.matrix
        self.preprocessor = Preprocessor.fit(
            matrix, learner_class.requirements, data.preprocessing.impute, self.selected
        )
        if not len(self.preprocessor.origins(0)):
            raise DataError("No feature varies among the training rows, so nothing can be learned.")
        train = self._learner_data(self.train, matrix)
        self._valid = self._learner_data(self.valid, self.valid.matrix) if self.valid else None
        stopping_data = self._valid if self.algorithm.stops_early else None
        can_raise_rate = (
            learner_class.boosted and stopping_data and "learning_rate" not in self.algorithm.space
        )
        self._uses_search_rate = (
            bool(can_raise_rate) and self.train.outcomes.event.sum() >= _MIN_EVENTS_FOR_SEARCH_RATE
        )
        self.learner = learner_class(
            train, stopping_data, self.preprocessor.code_columns, data.seed, data.threads
        )

    def _learner_data(self, subset: Subset, matrix: Matrix) -> LearnerData:
        if self.timed:
            loss = CoxLoss(subset.outcomes, subset.sampling_weight)
            return LearnerData(self.preprocessor.transform(matrix), loss)
        classes = subset.as_classes()
        return LearnerData(
            self.preprocessor.transform(matrix if classes is subset else classes.matrix),
            LogisticLoss(classes.outcomes, classes.weight, self.case_weight),
        )

    def fit(self, hyperparams: Hyperparameters, rounds: int | None = None) -> Predictor:
        """With many events, boosted trials use a higher learning rate than the final fit."""
        rate_ratio = (
            max(_SEARCH_LEARNING_RATE / hyperparams["learning_rate"], 1)
            if self._uses_search_rate
            else 1
        )
        if rate_ratio > 1:
            hyperparams = hyperparams | {"learning_rate": _SEARCH_LEARNING_RATE}
        fitted = self.learner.fit(hyperparams, rounds)
        fitted.rounds = fitted.rounds and round(fitted.rounds * rate_ratio)
        return Predictor(self.algorithm.name, self.preprocessor, fitted, self.learner.link(fitted))

    def validation_risk(self, predictor: Predictor) -> Floats:
        assert self.valid is not None and self._valid is not None
        margin = predictor.fitted.validation_margin
        if margin is None:
            margin = predictor.fitted.margin(self._valid.design)
        return predictor.link(margin[: len(self.valid.rows)])
