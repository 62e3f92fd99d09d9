"""Elastic-net regression."""

from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from riskops.core.arrays import Floats
from riskops.core.frozen import Frozen
from riskops.model.learners.interface import Fitted, Learner, Settings
from riskops.model.matrix import Design
from riskops.model.preprocessor import Needs


class Coefficients(Frozen):
    intercept: float
    slopes: tuple[float, ...]
    means: tuple[float, ...]


class Line(Fitted):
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
    needs = Needs(one_hot=True, imputed=True, scaled=True)
    fitted = Line

    def fit(self, settings: Settings, rounds: int | None = None) -> Line:
        design, event = self.train.design, self.train.event
        share, width = self.train.weight / self.train.weight.sum(), design.shape[1]
        l1 = settings["penalty"] * settings["l1_ratio"]
        l2 = settings["penalty"] - l1

        # Each slope is a positive part less a negative one, which makes the L1 term smooth.
        def objective(x: Floats) -> tuple[float, Floats]:
            slopes = x[1 : width + 1] - x[width + 1 :]
            margin = design @ slopes + x[0]
            residual = share * (expit(margin) - event)
            loss = share @ (np.logaddexp(0, margin) - event * margin)
            pull = design.T @ residual + l2 * slopes
            gradient = np.concatenate([[residual.sum()], l1 + pull, l1 - pull])
            return loss + l1 * x[1:].sum() + l2 * slopes @ slopes / 2, gradient

        bounds = [(None, None)] + [(0, None)] * (2 * width)
        x = minimize(objective, np.zeros(2 * width + 1), jac=True, bounds=bounds).x
        slopes = x[1 : width + 1] - x[width + 1 :]
        means = design.T @ share
        return Line(Coefficients(intercept=x[0], slopes=slopes.tolist(), means=means.tolist()))


LEARNER = Linear
