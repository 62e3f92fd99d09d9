"""Early stopping, alike for every learner that trains in rounds."""

from dataclasses import dataclass

import numpy as np

from riskops.core.arrays import Floats
from riskops.model.losses import Loss


def patience_for(learning_rate: float) -> int:
    """Rounds without improvement before boosting stops: more at a lower learning rate."""
    return max(5, round(0.8 / learning_rate))


@dataclass
class EarlyStopping:
    loss: Loss
    patience: int
    rounds: int = 0
    """The best round so far, counted from 1."""
    margin: Floats | None = None
    """The validation rows' margins in that round."""
    best_loss: float = np.inf

    def should_stop(self, rounds: int, margin: Floats) -> bool:
        """Note the validation rows' margins after some rounds."""
        margin = margin.astype(np.float64)
        value = self.loss.evaluate(margin)[0]
        if value < self.best_loss:
            self.best_loss, self.rounds, self.margin = value, rounds, margin
        return rounds - self.rounds >= self.patience
