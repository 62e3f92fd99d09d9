"""LightGBM's boosted trees (Ke et al., NeurIPS 2017).

Contributions are TreeSHAP values (Lundberg et al., Nat Mach Intell 2020;2:56).
"""

from typing import Any, Self

import lightgbm as lgb
import numpy as np
from scipy.sparse import issparse

from riskops.core.arrays import Floats
from riskops.model.learners.early_stopping import EarlyStopping, patience_for
from riskops.model.learners.interface import Fitted, Hyperparameters, Learner, LearnerData
from riskops.model.losses import CoxLoss
from riskops.model.matrix import Design, for_boosters
from riskops.model.preprocessor import InputRequirements
from riskops.stats.calibration import log_odds

_FIXED: dict[str, Any] = {
    "verbosity": -1,
    "deterministic": True,
    "metric": "none",
    "max_bin": 63,
    "bin_construct_sample_cnt": 50_000,
    "feature_pre_filter": False,
}
_CHECK_EVERY = 3
_MIN_ROWS_FOR_THREADS = 5_000
_ROW_WISE_COLUMN_SHARE = 0.65
"""When a tree sees more of the columns than this, summing row by row is the faster way."""


class LightGBMTrees(Fitted):
    def __init__(self, text: str) -> None:
        self.text = text
        self._booster: lgb.Booster | None = None

    @property
    def booster(self) -> lgb.Booster:
        """Parsed on first use, which most trials never reach."""
        self._booster = self._booster or lgb.Booster(model_str=self.text)
        return self._booster

    def margin(self, design: Design) -> Floats:
        threads = 0 if design.shape[0] > _MIN_ROWS_FOR_THREADS else 1
        return np.asarray(
            self.booster.predict(for_boosters(design), raw_score=True, num_threads=threads)
        )

    def contributions(self, design: Design) -> Floats:
        values: Any = self.booster.predict(for_boosters(design), pred_contrib=True, num_threads=1)
        return np.asarray(values.toarray() if issparse(values) else values)[:, :-1]

    def dump(self) -> bytes:
        return self.text.encode()

    @classmethod
    def load(cls, content: bytes) -> Self:
        return cls(content.decode())


class LightGBM(Learner):
    requirements = InputRequirements()
    fitted = LightGBMTrees
    survival = boosted = True

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.is_sparse = issparse(self.train.design)
        self.params = _FIXED | {"is_enable_sparse": self.is_sparse, "seed": self.seed}
        self.params["num_threads"] = 1 if self.is_sparse else self.threads
        self.binned = self._bin(self.train, None)
        self.binned_valid = self._bin(self.valid, self.binned) if self.valid else None

    def _bin(self, data: LearnerData, reference: lgb.Dataset | None) -> lgb.Dataset:
        return lgb.Dataset(
            for_boosters(data.design),
            data.loss.event,
            reference=reference,
            weight=data.loss.weight,
            categorical_feature=self.codes,
            params=self.params,
        ).construct()

    def fit(self, hyperparams: Hyperparameters, rounds: int | None = None) -> LightGBMTrees:
        objective = self.train.loss.derivatives if isinstance(self.train.loss, CoxLoss) else None
        params = self.params | hyperparams | {"objective": "none" if objective else "binary"}
        if self.is_sparse or hyperparams["colsample_bytree"] > _ROW_WISE_COLUMN_SHARE:
            params |= {"force_row_wise": True, "num_threads": 1}  # Threads would change the sums.
        else:
            params["force_col_wise"] = True
        params["subsample_freq"] = int(hyperparams["subsample"] < 1)
        max_rounds = int(params.pop("n_estimators"))
        booster, stopping = lgb.Booster(params, self.binned), None
        if self.valid and self.binned_valid:
            booster.add_valid(self.binned_valid, "valid")
            stopping = EarlyStopping(self.valid.loss, patience_for(hyperparams["learning_rate"]))
        for iteration in range(1, min(rounds or max_rounds, max_rounds) + 1):
            booster.update(fobj=objective)
            if stopping and (iteration % _CHECK_EVERY == 0 or iteration in (1, max_rounds)):
                margin = _validation_margin(booster, is_risk=not objective)
                if stopping.should_stop(iteration, margin):
                    break
        # The text ends with the run's parameters, among them its number of threads.
        text = booster.model_to_string(stopping.rounds if stopping else None)
        trees = LightGBMTrees(text.partition("\nparameters:")[0])
        if stopping:
            trees.rounds, trees.validation_margin = stopping.rounds, stopping.margin
        return trees


def _validation_margin(booster: lgb.Booster, is_risk: bool) -> Floats:
    """The running scores, which LightGBM shows only to an evaluation function."""
    seen = []

    def keep(scores: Floats, _data: lgb.Dataset) -> tuple[str, float, bool]:
        seen.append(log_odds(scores) if is_risk else scores)
        return "", 0.0, False

    booster.eval_valid(keep)
    return seen[0]


LEARNER = LightGBM
