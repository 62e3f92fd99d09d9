"""The prediction log: every answer given and what happened next, in the private store."""

from riskops.prediction_log.database import LogError
from riskops.prediction_log.outcomes import Outcome
from riskops.prediction_log.store import Logged, PredictionLog

__all__ = ["LogError", "Logged", "Outcome", "PredictionLog"]
