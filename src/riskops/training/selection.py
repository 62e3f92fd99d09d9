"""Keeping the features that matter most, by SHAP, judged on training rows alone."""

import numpy as np

from riskops.core.arrays import Bools, Floats
from riskops.core.errors import SpecError, did_you_mean
from riskops.core.names import matches
from riskops.model.predictor import Predictor
from riskops.spec import Spec
from riskops.spec.algorithm import Algorithm
from riskops.training.fold_trainer import FoldTrainer, Subset

_SCOUT = Algorithm(name="lightgbm", params={"learning_rate": 0.1, "min_child_samples": 20})
_SCOUT_ROUNDS = 60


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


def select_features(part: Subset) -> Bools | None:
    """The features that stay. One small boosted model ranks them, whatever the algorithm."""
    problem = part.problem
    if not problem.preprocessing.select:
        return None
    scout = FoldTrainer(_SCOUT, part.downsample_negatives()).fit(_SCOUT.settings({}), _SCOUT_ROUNDS)
    order = np.argsort(-importance(scout, part), kind="stable")
    competing, kept = np.zeros((2, len(order)), dtype=bool)
    for rule in problem.preprocessing.select:
        rivals = [i for i in order if any(matches(p, problem.names[i]) for p in rule.from_)]
        competing[rivals] = True
        kept[rivals[: rule.top]] = True
    return np.asarray(kept | ~competing)


def importance(predictor: Predictor, part: Subset, most_rows: int = 1000) -> Floats:
    """Each feature's mean absolute SHAP value."""
    rows = np.random.default_rng(part.problem.seed).permutation(part.rows)[:most_rows]
    return np.asarray(np.abs(predictor.contributions(part.problem.matrix[rows])).mean(axis=0))
