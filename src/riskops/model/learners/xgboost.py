"""XGBoost's boosted trees."""

from typing import Any, Self

import numpy as np
import xgboost as xgb

from riskops.core.arrays import Floats
from riskops.model.learners.interface import Fitted, Hyperparameters, Learner, LearnerData
from riskops.model.learners.stopping import Stopper, patience_for
from riskops.model.losses import CoxLoss
from riskops.model.matrix import Design, for_boosters
from riskops.model.preprocessor import Needs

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
    needs = Needs()
    fitted = XGBoostTrees
    survival = boosted = True

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.binned = self._bin(self.train, None)
        self.binned_valid = self._bin(self.valid, self.binned) if self.valid else None

    def _bin(self, sample: LearnerData, like: xgb.DMatrix | None) -> xgb.DMatrix:
        return xgb.QuantileDMatrix(
            sample.design,
            sample.loss.event,
            weight=sample.loss.weight,
            ref=like,
            max_bin=_BINS,
            feature_types=["c" if i in self.codes else "q" for i in range(sample.design.shape[1])],
            enable_categorical=True,
            nthread=1,
        )

    def fit(self, settings: Hyperparameters, rounds: int | None = None) -> XGBoostTrees:
        loss = self.train.loss
        custom = loss.derivatives if isinstance(loss, CoxLoss) else None
        params: dict[str, Any] = {"seed": self.seed, "nthread": 1, "max_bin": _BINS, **settings}
        if custom:
            params["base_score"] = 0.0
        else:
            params["objective"] = "binary:logistic"
            params["base_score"] = float(np.average(loss.event, weights=loss.weight))
        most = int(params.pop("n_estimators"))
        booster = xgb.Booster(params, list(filter(None, [self.binned, self.binned_valid])))
        stopper = self.valid and Stopper(self.valid.loss, patience_for(settings["learning_rate"]))
        for done in range(1, min(rounds or most, most) + 1):
            booster.update(self.binned, done - 1, fobj=custom)
            if stopper and self.binned_valid and (done % _CHECK_EVERY == 0 or done in (1, most)):
                margin = booster.predict(self.binned_valid, output_margin=True)
                if stopper.should_stop(done, margin):
                    break
        trees = XGBoostTrees(booster[: stopper.rounds if stopper else 0])
        if stopper:
            trees.rounds, trees.watched = stopper.rounds, stopper.margin
        return trees


LEARNER = XGBoost
