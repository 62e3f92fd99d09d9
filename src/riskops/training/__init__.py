"""A spec and a dataset in; a model, held-out predictions and trials out, as plain data."""

from riskops.training.nested import count_fits, train_model
from riskops.training.results import Training

__all__ = ["Training", "count_fits", "train_model"]
