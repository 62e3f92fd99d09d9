"""scikit-learn's gradient boosting: by histograms, or by exact splits for large sparse input.

Friedman, Ann Stat 2001;29:1189.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from riskops.model.learners.early_stopping import EarlyStopping, patience_for
from riskops.model.learners.interface import Hyperparameters, Learner
from riskops.model.learners.lightgbm import LightGBMTrees
from riskops.model.learners.tree_text import Tree, as_lightgbm_text
from riskops.model.matrix import Design, dense_if_small
from riskops.model.preprocessor import InputRequirements


class GradientBoosting(Learner):
    requirements = InputRequirements(one_hot=True, imputed=True)
    fitted = LightGBMTrees
    boosted = True

    def fit(self, hyperparams: Hyperparameters, rounds: int | None = None) -> LightGBMTrees:
        design, loss = dense_if_small(self.train.design), self.train.loss
        params = dict(hyperparams, random_state=self.seed)
        max_rounds = int(min(params.pop("n_estimators"), rounds or np.inf))
        rate = np.average(loss.event, weights=loss.weight)
        start = float(np.log(rate / (1 - rate)))
        grow = self._by_exact_splits if issparse(design) else self._by_histograms
        first, *rest = grow(design, params, max_rounds, start)
        converted = [replace(first, value=first.value + start), *rest]
        trees = LightGBMTrees(as_lightgbm_text(converted, design.shape[1]))
        trees.rounds = len(converted) if self.valid else None
        return trees

    def _by_histograms(
        self, design: Design, params: Hyperparameters, max_rounds: int, start: float
    ) -> list[Tree]:
        loss, validation = self.train.loss, {}
        if self.valid:
            rows = self.valid.design
            validation = {
                "X_val": rows if isinstance(rows, np.ndarray) else rows.toarray(),
                "y_val": self.valid.loss.event,
                "sample_weight_val": self.valid.loss.weight,
            }
        patience = patience_for(params["learning_rate"])
        model = HistGradientBoostingClassifier(
            **params,
            max_iter=max_rounds,
            max_bins=63,
            early_stopping=bool(validation),
            n_iter_no_change=patience,
        )
        with threadpool_limits(1, "openmp"):
            model.fit(design, loss.event, loss.weight, **validation)
        kept = int(np.argmax(model.validation_score_[1:])) + 1 if validation else max_rounds
        fields = ("feature_idx", "num_threshold", "left", "right", "value", "count")
        # scikit-learn has no public way to these trees. A test holds them to its own predictions.
        nodes = [predictor.nodes for (predictor,) in model._predictors[:kept]]
        return [Tree(n["is_leaf"] == 1, *(n[field] for field in fields)) for n in nodes]

    def _by_exact_splits(
        self, design: Design, params: Hyperparameters, max_rounds: int, start: float
    ) -> list[Tree]:
        rate, valid, loss = params["learning_rate"], self.valid, self.train.loss
        stopping = valid and EarlyStopping(valid.loss, patience_for(rate))
        margin = np.full(valid.design.shape[0] if valid else 0, start)

        def monitor(stage: int, model: Any, _state: object) -> bool:
            if not (valid and stopping):
                return False
            margin[:] += rate * model.estimators_[stage, 0].predict(valid.design)
            return stopping.should_stop(stage + 1, margin)

        del params["l2_regularization"]
        model = GradientBoostingClassifier(**params, n_estimators=max_rounds)
        model.fit(design, loss.event, loss.weight, monitor=monitor)
        kept = model.estimators_[: stopping.rounds if stopping else max_rounds, 0]
        return [Tree.of(tree.tree_, rate * tree.tree_.value[:, 0, 0]) for tree in kept]


LEARNER = GradientBoosting
