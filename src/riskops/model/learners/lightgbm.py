"""LightGBM's boosted trees."""

from typing import Any, Self

import lightgbm as lgb
import numpy as np
from scipy.sparse import issparse

from riskops.core.arrays import Floats
from riskops.model.learners.interface import Fitted, Hyperparameters, Learner, LearnerData
from riskops.model.learners.stopping import Stopper, patience_for
from riskops.model.losses import CoxLoss
from riskops.model.matrix import Design, for_boosters
from riskops.model.preprocessor import Needs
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
_ROWS_FOR_THREADS = 5_000
_SHARE_FOR_ROWS = 0.65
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
        threads = 0 if design.shape[0] > _ROWS_FOR_THREADS else 1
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
    needs = Needs()
    fitted = LightGBMTrees
    survival = boosted = True

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.is_sparse = issparse(self.train.design)
        self.params = _FIXED | {"is_enable_sparse": self.is_sparse, "seed": self.seed}
        self.params["num_threads"] = 1 if self.is_sparse else self.threads
        self.binned = self._bin(self.train, None)
        self.binned_valid = self._bin(self.valid, self.binned) if self.valid else None

    def _bin(self, sample: LearnerData, like: lgb.Dataset | None) -> lgb.Dataset:
        return lgb.Dataset(
            for_boosters(sample.design),
            sample.loss.event,
            reference=like,
            weight=sample.loss.weight,
            categorical_feature=self.codes,
            params=self.params,
        ).construct()

    def fit(self, settings: Hyperparameters, rounds: int | None = None) -> LightGBMTrees:
        custom = self.train.loss.derivatives if isinstance(self.train.loss, CoxLoss) else None
        params = self.params | settings | {"objective": "none" if custom else "binary"}
        if self.is_sparse or settings["colsample_bytree"] > _SHARE_FOR_ROWS:
            params |= {"force_row_wise": True, "num_threads": 1}  # Threads would change the sums.
        else:
            params["force_col_wise"] = True
        params["subsample_freq"] = int(settings["subsample"] < 1)
        most = int(params.pop("n_estimators"))
        booster, stopper = lgb.Booster(params, self.binned), None
        if self.valid and self.binned_valid:
            booster.add_valid(self.binned_valid, "valid")
            stopper = Stopper(self.valid.loss, patience_for(settings["learning_rate"]))
        for done in range(1, min(rounds or most, most) + 1):
            booster.update(fobj=custom)
            if stopper and (done % _CHECK_EVERY == 0 or done in (1, most)):
                margin = _validation_margin(booster, is_risk=not custom)
                if stopper.should_stop(done, margin):
                    break
        # The text ends with the run's parameters, among them its number of threads.
        text = booster.model_to_string(stopper.rounds if stopper else None)
        trees = LightGBMTrees(text.partition("\nparameters:")[0])
        if stopper:
            trees.rounds, trees.watched = stopper.rounds, stopper.margin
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
