"""What every learner offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

from riskops.core.arrays import Bools, Floats
from riskops.model.matrix import Design
from riskops.model.preprocessor import Needs

Settings = dict[str, float]


@dataclass(frozen=True)
class Sample:
    """Rows to fit to, or to stop early on."""

    design: Design
    event: Bools
    weight: Floats


class Fitted(ABC):
    """A fitted learner. Its margins are log odds."""

    rounds: int | None = None
    """For a learner that stopped early, how many rounds it kept."""

    @abstractmethod
    def margin(self, design: Design) -> Floats: ...

    @abstractmethod
    def contributions(self, design: Design) -> Floats:
        """SHAP values on the margin's scale: a row for each row, a column for each column."""

    @abstractmethod
    def dump(self) -> bytes:
        """The model as data, never as a pickle."""

    @classmethod
    @abstractmethod
    def load(cls, content: bytes) -> Self: ...


class Learner(ABC):
    """Made once for a fold, so that what every trial shares is prepared once."""

    needs: ClassVar[Needs]
    fitted: ClassVar[type[Fitted]]

    def __init__(self, train: Sample, valid: Sample | None, codes: list[int], seed: int) -> None:
        self.train, self.valid, self.codes, self.seed = train, valid, codes, seed

    @abstractmethod
    def fit(self, settings: Settings, rounds: int | None = None) -> Fitted:
        """Stop early on the validation rows if there are any, or else run for `rounds`."""
