"""Each learner's hyperparameters: limits, the first value tried and the default search range."""

from dataclasses import dataclass
from typing import Self

from pydantic import Field, model_validator

from riskops.core.frozen import Frozen

Value = float


class Range(Frozen):
    """Where to search: between `low` and `high`, or among `choices`."""

    low: float | None = Field(None, description="The lower limit.")
    high: float | None = Field(None, description="The upper limit.")
    log: bool = Field(False, description="Whether to sample on a log scale.")
    choices: tuple[float, ...] = Field((), description="The values to try, in place of a range.")

    @property
    def ends(self) -> tuple[float, float]:
        values = self.choices or [end for end in (self.low, self.high) if end is not None]
        return min(values), max(values)

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.choices and self.low is None and self.high is None:
            return self
        if self.choices or self.low is None or self.high is None or self.low >= self.high:
            raise ValueError("Give `low` and a greater `high`, or else a list of values.")
        if self.log and self.low <= 0:
            raise ValueError("`log: true` needs `low` above 0.")
        return self


@dataclass(frozen=True)
class Hyperparameter:
    default: Value
    limits: tuple[float, float]
    span: tuple[float, float] | None = None
    log: bool = False
    cautious: Value | None = None
    """For the second trial: what suits a cohort with few events."""

    @property
    def whole(self) -> bool:
        return isinstance(self.default, int)

    @property
    def search(self) -> Range | None:
        return Range(low=self.span[0], high=self.span[1], log=self.log) if self.span else None

    @property
    def allowed(self) -> str:
        kind = "a whole number" if self.whole else "a number"
        return f"{kind} from {self.limits[0]:g} to {self.limits[1]:g}"

    def allows(self, value: float) -> bool:
        return self.limits[0] <= value <= self.limits[1] and (not self.whole or value % 1 == 0)


_P = Hyperparameter
_SHARE = (0.01, 1.0)
_RATE = (1e-4, 1.0)
_COUNT = (1, 100_000)
_PENALTY = (0.0, 1e6)

HYPERPARAMETERS: dict[str, dict[str, Hyperparameter]] = {
    "lightgbm": {
        "learning_rate": _P(0.04, _RATE),
        "num_leaves": _P(16, (2, 4096), (3, 64), log=True, cautious=3),
        "min_child_samples": _P(40, _COUNT, (10, 300), log=True),
        "colsample_bytree": _P(0.4, _SHARE, (0.2, 1.0)),
        "reg_lambda": _P(10.0, _PENALTY, (0.1, 100.0), log=True, cautious=20.0),
        "reg_alpha": _P(0.0, _PENALTY),
        "subsample": _P(1.0, _SHARE),
        "max_depth": _P(32, (1, 64)),
        "cat_smooth": _P(25.0, _PENALTY),
        "max_cat_threshold": _P(4, _COUNT),
        "n_estimators": _P(2000, _COUNT),
    },
    "xgboost": {
        "learning_rate": _P(0.04, _RATE),
        "max_depth": _P(4, (1, 32), (2, 8), cautious=2),
        "min_child_weight": _P(5.0, _PENALTY, (0.5, 50.0), log=True),
        "colsample_bytree": _P(0.4, _SHARE, (0.2, 1.0)),
        "reg_lambda": _P(10.0, _PENALTY, (0.1, 100.0), log=True, cautious=20.0),
        "reg_alpha": _P(0.0, _PENALTY),
        "gamma": _P(0.0, _PENALTY),
        "subsample": _P(1.0, _SHARE),
        "max_cat_threshold": _P(4, _COUNT),
        "n_estimators": _P(2000, _COUNT),
    },
    "random_forest": {
        # A leaf's size is searched as a share of the rows. As a count it would shrink risks less
        # in the refitted forest than in the inner ones, whose calibration would then not hold.
        "min_weight_fraction_leaf": _P(0.005, (0.0, 0.5), (0.0005, 0.05), log=True, cautious=0.02),
        "max_features": _P(0.35, _SHARE, (0.05, 0.8), log=True),
        "min_samples_leaf": _P(3, _COUNT),
        "max_depth": _P(32, (1, 64)),
        "n_estimators": _P(200, _COUNT),
    },
    "gradient_boosting": {
        "learning_rate": _P(0.04, _RATE),
        "max_leaf_nodes": _P(16, (2, 4096), (3, 64), log=True, cautious=3),
        "min_samples_leaf": _P(40, _COUNT, (10, 300), log=True),
        "max_features": _P(0.4, _SHARE, (0.2, 1.0)),
        "l2_regularization": _P(10.0, _PENALTY, (0.1, 100.0), log=True, cautious=20.0),
        "max_depth": _P(32, (1, 64)),
        "n_estimators": _P(2000, _COUNT),
    },
    "linear": {
        "penalty": _P(0.002, _PENALTY, (1e-5, 0.3), log=True),
        "l1_ratio": _P(0.2, (0.0, 1.0), (0.0, 1.0)),
    },
    "mlp": {
        "units": _P(32, (1, 4096), (8, 128), log=True),
        "layers": _P(1, (1, 8), (1, 2)),
        "alpha": _P(0.003, _PENALTY, (1e-4, 0.05), log=True, cautious=0.015),
        "learning_rate": _P(0.002, _RATE, (5e-4, 0.01), log=True),
        "epochs": _P(200, _COUNT),
    },
}
