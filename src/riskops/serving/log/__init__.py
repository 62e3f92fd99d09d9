"""The prediction log: every answer given and what happened next, in the private store."""

from riskops.serving.log.database import LogError
from riskops.serving.log.outcomes import Outcome
from riskops.serving.log.store import Logged, PredictionLog

__all__ = ["LogError", "Logged", "Outcome", "PredictionLog"]
