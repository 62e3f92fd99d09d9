"""Feature selection by mean absolute SHAP value, on training rows alone.

Lundberg and Lee, NeurIPS 2017.
"""

import numpy as np

from riskops.core.arrays import Bools, Floats
from riskops.core.errors import SpecError, did_you_mean
from riskops.core.names import matches
from riskops.model.predictor import Predictor
from riskops.spec import Spec
from riskops.spec.algorithm import Algorithm
from riskops.training.fold_trainer import FoldTrainer, Subset

_RANKER = Algorithm(name="lightgbm", params={"learning_rate": 0.1, "min_child_samples": 20})
_RANKER_ROUNDS = 60


def check_selection(spec: Spec, names: list[str]) -> None:
    problems = [
        spec.problem(
            ["preprocessing", "select", i, "from"],
            f"No feature matches `{pattern}`.{did_you_mean(pattern, names)}",
        )
        for i, rule in enumerate(spec.preprocessing.select)
        for pattern in rule.from_
        if not any(matches(pattern, name) for name in names)
    ]
    if problems:
        raise SpecError(problems)


def select_features(subset: Subset) -> Bools | None:
    """The features that stay. One small boosted model ranks them, whatever the algorithm."""
    data = subset.data
    if not data.preprocessing.select:
        return None
    ranker = FoldTrainer(_RANKER, subset.downsample_negatives()).fit(
        _RANKER.settings({}), _RANKER_ROUNDS
    )
    order = np.argsort(-importance(ranker, subset), kind="stable")
    matched, kept = np.zeros((2, len(order)), dtype=bool)
    for rule in data.preprocessing.select:
        matching = [i for i in order if any(matches(p, data.names[i]) for p in rule.from_)]
        matched[matching] = True
        kept[matching[: rule.top]] = True
    return np.asarray(kept | ~matched)


def importance(predictor: Predictor, subset: Subset, max_rows: int = 1000) -> Floats:
    """Each feature's mean absolute SHAP value."""
    rows = np.random.default_rng(subset.data.seed).permutation(subset.rows)[:max_rows]
    return np.asarray(np.abs(predictor.contributions(subset.data.matrix[rows])).mean(axis=0))
