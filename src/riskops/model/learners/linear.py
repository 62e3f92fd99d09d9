"""Elastic-net regression: logistic, or Cox for a time to event.

One small solver serves both. scikit-learn has no Cox model, and its elastic net cannot start
from the last trial's answer with a new mix of penalties at this speed.

Zou and Hastie, J R Stat Soc B 2005;67:301.
"""

from typing import Any, Self

import numpy as np
from scipy.optimize import Bounds, minimize

from riskops.core.arrays import Floats
from riskops.core.errors import DataError
from riskops.core.frozen import Frozen
from riskops.model.learners.interface import Fitted, Hyperparameters, Learner
from riskops.model.losses import LogisticLoss
from riskops.model.matrix import Design
from riskops.model.preprocessor import InputRequirements

_LOOSE = {"gtol": 1e-3, "ftol": 3e-6, "maxiter": 1000}
_TIGHT = {"gtol": 1e-8, "ftol": 1e-15, "maxiter": 1000}
_RETRY = {"ftol": 0.0, "maxiter": 20_000, "maxfun": 40_000, "maxcor": 30}


class Coefficients(Frozen):
    intercept: float
    slopes: tuple[float, ...]
    means: tuple[float, ...]


class LinearFit(Fitted):
    def __init__(self, coefficients: Coefficients) -> None:
        self.coefficients, self.slopes = coefficients, np.array(coefficients.slopes)

    def margin(self, design: Design) -> Floats:
        return np.asarray(design @ self.slopes + self.coefficients.intercept)

    def contributions(self, design: Design) -> Floats:
        return np.asarray((design - np.array(self.coefficients.means)) * self.slopes)

    def dump(self) -> bytes:
        return self.coefficients.model_dump_json().encode()

    @classmethod
    def load(cls, content: bytes) -> Self:
        return cls(Coefficients.model_validate_json(content))


class Linear(Learner):
    """Minimises the mean loss + penalty × (l1_ratio × Σ|b| + (1 - l1_ratio) × Σb² / 2)."""

    requirements = InputRequirements(one_hot=True, imputed=True, scaled=True)
    fitted = LinearFit
    survival = True

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        design, loss = self.train.design, self.train.loss
        self.total = loss.weight.sum()
        rate = np.average(loss.event, weights=loss.weight)
        self.start = np.append(np.zeros(design.shape[1]), np.log(rate / (1 - rate)))
        self.means = design.T @ loss.weight / self.total
        variance = (design * design).T @ loss.weight / self.total - self.means**2
        self.curvature = rate * (1 - rate) * np.append(np.maximum(variance, 1e-12), 1)
        self.solved: list[tuple[Floats, Floats]] = []

    def fit(self, hyperparams: Hyperparameters, rounds: int | None = None) -> LinearFit:
        l1 = hyperparams["penalty"] * hyperparams["l1_ratio"]
        l2 = hyperparams["penalty"] - l1
        log_penalties = np.log(np.array([l1, l2]) + 1e-6)
        nearest = min(self.solved, key=lambda s: np.abs(s[0] - log_penalties).sum(), default=None)
        solution = self._solve(l1, l2, self.start if nearest is None else nearest[1])
        slopes = solution[:-1]
        if not hyperparams["penalty"] and isinstance(self.train.loss, LogisticLoss):
            self._refuse_separation(slopes)
        self.solved.append((log_penalties, solution))
        intercept = solution[-1] - self.means @ slopes
        return LinearFit(
            Coefficients(intercept=intercept, slopes=slopes.tolist(), means=self.means.tolist())
        )

    def _solve(self, l1: float, l2: float, start: Floats) -> Floats:
        """Slopes, then the intercept at the columns' means. Raises DataError if unconverged."""
        design, size = self.train.design, len(start)
        penalised = np.append(np.ones(size - 1), 0)
        # Equal curvature along each axis spares most iterations. Writing each coefficient as a
        # positive part less a negative one makes the L1 term smooth.
        scale = 1 / np.sqrt(self.curvature + l2 * penalised)
        l1_gradient = np.tile(l1 * penalised * scale, 2)

        def objective(x: Floats) -> tuple[float, Floats]:
            b = scale * (x[:size] - x[size:])
            margin = design @ b[:-1] + (b[-1] - self.means @ b[:-1])
            loss, row_gradient, _ = self.train.loss.evaluate(margin)
            loss_gradient = np.append(
                design.T @ row_gradient - self.means * row_gradient.sum(), row_gradient.sum()
            )
            gradient = scale * (loss_gradient / self.total + l2 * penalised * b)
            value = loss / self.total + l2 * b[:-1] @ b[:-1] / 2 + l1_gradient @ x
            return value, np.concatenate([gradient, -gradient]) + l1_gradient

        x = np.maximum(np.concatenate([start / scale, -start / scale]), 0)
        # A trial needs its loss to five digits; the model that is kept, its coefficients.
        first, max_gradient = (_LOOSE, 1e-2) if self.valid else (_TIGHT, 1e-5)
        for options in (first, _RETRY | {"gtol": first["gtol"]}):
            x = minimize(
                objective, x, jac=True, method="L-BFGS-B", bounds=Bounds(0, np.inf), options=options
            ).x
            # The solver reports success when it merely stalls, and failure when rounding stops it
            # at the optimum. The projected gradient is zero at the optimum and nowhere else.
            if np.abs(np.minimum(objective(x)[1], x)).max() <= max_gradient:
                return np.asarray(scale * (x[:size] - x[size:]))
        raise DataError(
            "The linear model did not converge. Raise its `penalty`, or remove features that are "
            "nearly collinear."
        )

    def _refuse_separation(self, slopes: Floats) -> None:
        """With no penalty, complete separation flattens the gradient, but there is no optimum.

        Albert and Anderson, Biometrika 1984;71:1.
        """
        loss = self.train.loss
        margin, counts = self.train.design @ slopes, loss.weight > 0
        if margin[loss.event & counts].min() > margin[~loss.event & counts].max():
            raise DataError(
                "The linear model cannot converge with `penalty: 0`, because the features separate "
                "events from non-events completely. Look for a leak, or set a `penalty` above 0."
            )


LEARNER = Linear
