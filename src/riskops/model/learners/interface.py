"""What every learner offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from riskops.core.arrays import Floats
from riskops.model.losses import CoxLoss, Link, Loss
from riskops.model.matrix import Design
from riskops.model.preprocessor import InputRequirements

Hyperparameters = dict[str, float]


@dataclass(frozen=True)
class LearnerData:
    """Rows to fit to, or to stop early on."""

    design: Design
    loss: Loss


class Fitted(ABC):
    """A fitted learner. Its margins are log odds, or log relative hazards under a Cox loss."""

    rounds: int | None = None
    """For a learner that stopped early, how many rounds it kept."""
    validation_margin: Floats | None = None
    """The margins of the validation rows, if stopping early gave them for free."""

    @abstractmethod
    def margin(self, design: Design) -> Floats: ...

    @abstractmethod
    def contributions(self, design: Design) -> Floats:
        """Each column's contribution to each row's margin. They sum to it, up to a constant."""

    @abstractmethod
    def dump(self) -> bytes:
        """The model as data, never as a pickle."""

    @classmethod
    @abstractmethod
    def load(cls, content: bytes) -> Self: ...


@dataclass
class Learner(ABC):
    """Made once for a fold, so that what every trial shares is prepared once."""

    requirements: ClassVar[InputRequirements]
    fitted: ClassVar[type[Fitted]]
    survival: ClassVar[bool] = False
    """Whether it can minimise a Cox loss. If not, it classifies at the end of the window."""
    boosted: ClassVar[bool] = False
    """Whether a larger `learning_rate` reaches much the same model in fewer rounds."""

    train: LearnerData
    valid: LearnerData | None
    codes: list[int]
    """The design's columns that hold category codes."""
    seed: int
    threads: int = 1
    """A learner uses more than one only where that cannot change its result."""

    @abstractmethod
    def fit(self, hyperparams: Hyperparameters, rounds: int | None = None) -> Fitted:
        """Stop early on the validation rows if there are any, or else run for `rounds`."""

    def link(self, fitted: Fitted) -> Link:
        """How the fitted margins become absolute risks."""
        loss = self.train.loss
        if isinstance(loss, CoxLoss):
            return loss.link(fitted.margin(self.train.design))
        return Link(offset=-np.log(loss.case_weight))
