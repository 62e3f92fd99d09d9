"""XGBoost's boosted trees (Chen and Guestrin, KDD 2016)."""

from typing import Any, Self

import numpy as np
import xgboost as xgb

from riskops.core.arrays import Floats
from riskops.model.learners.early_stopping import EarlyStopping, patience_for
from riskops.model.learners.interface import Fitted, Hyperparameters, Learner, LearnerData
from riskops.model.losses import CoxLoss
from riskops.model.matrix import Design, for_boosters
from riskops.model.preprocessor import InputRequirements

_BINS = 64
_CHECK_EVERY = 3


class XGBoostTrees(Fitted):
    def __init__(self, booster: xgb.Booster) -> None:
        self.booster = booster

    def margin(self, design: Design) -> Floats:
        return np.asarray(
            self.booster.inplace_predict(for_boosters(design), predict_type="margin"), dtype=float
        )

    def contributions(self, design: Design) -> Floats:
        rows = xgb.DMatrix(
            design, feature_types=self.booster.feature_types, enable_categorical=True
        )
        return np.asarray(self.booster.predict(rows, pred_contribs=True), dtype=float)[:, :-1]

    def dump(self) -> bytes:
        return bytes(self.booster.save_raw("json"))

    @classmethod
    def load(cls, content: bytes) -> Self:
        return cls(xgb.Booster({"nthread": 1}, model_file=bytearray(content)))


class XGBoost(Learner):
    requirements = InputRequirements()
    fitted = XGBoostTrees
    survival = boosted = True

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.binned = self._bin(self.train, None)
        self.binned_valid = self._bin(self.valid, self.binned) if self.valid else None

    def _bin(self, data: LearnerData, reference: xgb.DMatrix | None) -> xgb.DMatrix:
        return xgb.QuantileDMatrix(
            data.design,
            data.loss.event,
            weight=data.loss.weight,
            ref=reference,
            max_bin=_BINS,
            feature_types=["c" if i in self.codes else "q" for i in range(data.design.shape[1])],
            enable_categorical=True,
            nthread=1,
        )

    def fit(self, hyperparams: Hyperparameters, rounds: int | None = None) -> XGBoostTrees:
        loss = self.train.loss
        objective = loss.derivatives if isinstance(loss, CoxLoss) else None
        params: dict[str, Any] = {"seed": self.seed, "nthread": 1, "max_bin": _BINS, **hyperparams}
        if objective:
            params["base_score"] = 0.0
        else:
            params["objective"] = "binary:logistic"
            params["base_score"] = float(np.average(loss.event, weights=loss.weight))
        max_rounds = int(params.pop("n_estimators"))
        booster = xgb.Booster(params, list(filter(None, [self.binned, self.binned_valid])))
        stopping = self.valid and EarlyStopping(
            self.valid.loss, patience_for(hyperparams["learning_rate"])
        )
        for iteration in range(1, min(rounds or max_rounds, max_rounds) + 1):
            booster.update(self.binned, iteration - 1, fobj=objective)
            if (
                stopping
                and self.binned_valid
                and (iteration % _CHECK_EVERY == 0 or iteration in (1, max_rounds))
            ):
                margin = booster.predict(self.binned_valid, output_margin=True)
                if stopping.should_stop(iteration, margin):
                    break
        trees = XGBoostTrees(booster[: stopping.rounds if stopping else 0])
        if stopping:
            trees.rounds, trees.validation_margin = stopping.rounds, stopping.margin
        return trees


LEARNER = XGBoost
