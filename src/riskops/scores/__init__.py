"""Clinical scores: small YAML files that compile to ordinary expressions."""

from riskops.scores.catalogue import load_score, published
from riskops.scores.score import Score

__all__ = ["Score", "load_score", "published"]
