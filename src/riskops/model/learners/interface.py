"""What every learner offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

from riskops.core.arrays import Floats
from riskops.model.losses import Loss
from riskops.model.matrix import Design
from riskops.model.preprocessor import Needs

Settings = dict[str, float]


@dataclass(frozen=True)
class Sample:
    """Rows to fit to, or to stop early on."""

    design: Design
    loss: Loss


class Fitted(ABC):
    """A fitted learner. Its margins are log odds, or log relative hazards under a Cox loss."""

    rounds: int | None = None
    """For a learner that stopped early, how many rounds it kept."""
    watched: Floats | None = None
    """The margins of the validation rows, if stopping early gave them for free."""

    @abstractmethod
    def margin(self, design: Design) -> Floats: ...

    @abstractmethod
    def contributions(self, design: Design) -> Floats:
        """Each column's part in each row's margin. They add up to it, but for a constant."""

    @abstractmethod
    def dump(self) -> bytes:
        """The model as data, never as a pickle."""

    @classmethod
    @abstractmethod
    def load(cls, content: bytes) -> Self: ...


@dataclass
class Learner(ABC):
    """Made once for a fold, so that what every trial shares is prepared once."""

    needs: ClassVar[Needs]
    fitted: ClassVar[type[Fitted]]
    survival: ClassVar[bool] = False
    """Whether it can minimise a Cox loss. If not, it classifies at the end of the window."""

    train: Sample
    valid: Sample | None
    codes: list[int]
    """The design's columns that hold category codes."""
    seed: int
    threads: int = 1
    """A learner uses more than one only where that cannot change its result."""

    @abstractmethod
    def fit(self, settings: Settings, rounds: int | None = None) -> Fitted:
        """Stop early on the validation rows if there are any, or else run for `rounds`."""
