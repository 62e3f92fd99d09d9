"""LightGBM's boosted trees."""

from typing import Any, Self

import lightgbm as lgb
import numpy as np

from riskops.core.arrays import Floats
from riskops.model.learners.interface import Fitted, Learner, Sample, Settings
from riskops.model.matrix import Design
from riskops.model.preprocessor import Needs

_FIXED: dict[str, Any] = {
    "objective": "binary",
    "verbosity": -1,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "max_bin": 63,
    "feature_pre_filter": False,
}


class Trees(Fitted):
    def __init__(self, booster: lgb.Booster) -> None:
        self.booster, self.rounds = booster, booster.best_iteration or None

    def margin(self, design: Design) -> Floats:
        return np.asarray(self.booster.predict(design, raw_score=True, num_threads=1))

    def contributions(self, design: Design) -> Floats:
        values: Any = self.booster.predict(design, pred_contrib=True)
        return np.asarray(values if isinstance(values, np.ndarray) else values.toarray())[:, :-1]

    def dump(self) -> bytes:
        return self.booster.model_to_string().encode()

    @classmethod
    def load(cls, content: bytes) -> Self:
        return cls(lgb.Booster(model_str=content.decode()))


class LightGBM(Learner):
    needs = Needs()
    fitted = Trees

    def __init__(self, train: Sample, valid: Sample | None, codes: list[int], seed: int) -> None:
        super().__init__(train, valid, codes, seed)
        self.params = _FIXED | {"seed": seed}
        self.binned = self._bin(train, None)
        self.watched = [self._bin(valid, self.binned)] if valid else []

    def _bin(self, sample: Sample, like: lgb.Dataset | None) -> lgb.Dataset:
        return lgb.Dataset(
            sample.design,
            sample.event,
            reference=like,
            weight=sample.weight,
            categorical_feature=self.codes,
            params=self.params,
        ).construct()

    def fit(self, settings: Settings, rounds: int | None = None) -> Trees:
        whole = {key: int(value) for key, value in settings.items() if value % 1 == 0}
        params = self.params | settings | whole | {"subsample_freq": int(settings["subsample"] < 1)}
        most = int(params.pop("n_estimators"))
        patience = round(1 / settings["learning_rate"])
        stop: list[Any] = [lgb.early_stopping(patience, verbose=False)] if self.watched else []
        return Trees(lgb.train(params, self.binned, rounds or most, self.watched, callbacks=stop))


LEARNER = LightGBM
