"""scikit-learn's random forest (Breiman, Mach Learn 2001;45:5)."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from riskops.core.arrays import Floats
from riskops.model.learners.interface import Fitted, Hyperparameters, Learner
from riskops.model.learners.lightgbm import LightGBMTrees
from riskops.model.learners.tree_text import Tree, as_lightgbm_text
from riskops.model.losses import Link
from riskops.model.matrix import Design, dense_if_small
from riskops.model.preprocessor import InputRequirements
from riskops.stats.calibration import log_odds

_TRIAL_TREES = 50
_MAX_ROWS_PER_TREE = 20_000
_MIN_RISK = 1e-4


class Forest(LightGBMTrees):
    """The trees' values add up to a risk, of which the margin is the log odds."""

    def margin(self, design: Design) -> Floats:
        return log_odds(super().margin(design).clip(_MIN_RISK, 1 - _MIN_RISK))

    def contributions(self, design: Design) -> Floats:
        """Exact SHAP values for the risk, stretched in each row to add up to the margin."""
        shap_values, risk = super().contributions(design), super().margin(design)
        shift = shap_values.sum(axis=1)
        gain = self.margin(design) - log_odds(risk - shift)
        rescale: Floats = np.divide(gain, shift, np.ones_like(gain), where=shift != 0)
        return shap_values * rescale[:, None]


class RandomForest(Learner):
    requirements = InputRequirements(one_hot=True, imputed=True)
    fitted = Forest

    def fit(self, hyperparams: Hyperparameters, rounds: int | None = None) -> Forest:
        design, loss = dense_if_small(self.train.design), self.train.loss
        # More trees only smooth a forest, so a few rank the trials as well as many.
        trees = min(hyperparams["n_estimators"], _TRIAL_TREES if self.valid else np.inf)
        forest = RandomForestClassifier(
            **(hyperparams | {"n_estimators": int(trees)}),
            max_samples=min(design.shape[0], _MAX_ROWS_PER_TREE),
            random_state=self.seed,
            n_jobs=self.threads,
        ).fit(design, loss.event, loss.weight)
        converted = []
        for tree in (estimator.tree_ for estimator in forest.estimators_):
            non_events, events = tree.value[:, 0].T
            converted.append(
                Tree.of(tree, events / (events + non_events * loss.case_weight) / trees)
            )
        return Forest(as_lightgbm_text(converted, design.shape[1]))

    def link(self, fitted: Fitted) -> Link:
        """Class weights are undone in each leaf: after averaging it would be too late."""
        return Link()


LEARNER = RandomForest
