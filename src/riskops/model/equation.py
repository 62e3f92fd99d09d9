"""A linear model's coefficients, in the features' own units."""

import numpy as np

from riskops.model.encoding import OTHER, EncodedFeature, Encoding
from riskops.model.learners.linear import LinearFit
from riskops.model.predictor import Predictor
from riskops.model.preprocessor import Category


def coefficients(encoding: Encoding, predictor: Predictor) -> dict[str, float]:
    """Before calibration; empty for other learners.

    Under a Cox loss, the intercept is the logarithm of the baseline hazard by the window's end.
    """
    line, steps = predictor.fitted, predictor.preprocessor
    if not isinstance(line, LinearFit):
        return {}
    names = [encoding.dense[i].name for i in steps.numbers]
    names += [f"{encoding.dense[i].name} is missing" for i in steps.marked]
    for category in steps.categories:
        names += _levels(encoding.dense[category.column], category)
    names += [encoding.sparse[i] for i in steps.sparse]
    scale = np.ones(len(names))
    scale[: len(steps.numbers)] = steps.scale
    scale[len(names) - len(steps.sparse) :] = steps.sparse_scale or ()
    slopes = line.slopes / scale
    intercept = line.coefficients.intercept + predictor.link.offset
    intercept -= slopes[: len(steps.numbers)] @ np.array(steps.centre)
    return {"(intercept)": float(intercept), **dict(zip(names, slopes.tolist(), strict=True))}


def _levels(feature: EncodedFeature, category: Category) -> list[str]:
    labels = ["missing", *["other"] * (OTHER + 1), *(feature.levels or ())]
    named = dict(zip(category.codes, labels, strict=False))
    if category.other:
        named[category.other] = "other"
    return [f"{feature.name} = {named[code]}" for code in range(1, category.size)]
