"""The prediction log, under the import path that the manual shows."""

from riskops.prediction_log import LogError, Outcome, PredictionLog

__all__ = ["LogError", "Outcome", "PredictionLog"]
