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
    linear, preprocessor = predictor.fitted, predictor.preprocessor
    if not isinstance(linear, LinearFit):
        return {}
    names = [encoding.dense[i].name for i in preprocessor.numbers]
    names += [f"{encoding.dense[i].name} is missing" for i in preprocessor.marked]
    for category in preprocessor.categories:
        names += _levels(encoding.dense[category.column], category)
    names += [encoding.sparse[i] for i in preprocessor.sparse]
    scale = np.ones(len(names))
    scale[: len(preprocessor.numbers)] = preprocessor.scale
    scale[len(names) - len(preprocessor.sparse) :] = preprocessor.sparse_scale or ()
    slopes = linear.slopes / scale
    intercept = linear.coefficients.intercept + predictor.link.offset
    intercept -= slopes[: len(preprocessor.numbers)] @ np.array(preprocessor.centre)
    return {"(intercept)": float(intercept), **dict(zip(names, slopes.tolist(), strict=True))}


def _levels(feature: EncodedFeature, category: Category) -> list[str]:
    labels = ["missing", *["other"] * (OTHER + 1), *(feature.levels or ())]
    named = dict(zip(category.codes, labels, strict=False))
    if category.other:
        named[category.other] = "other"
    return [f"{feature.name} = {named[code]}" for code in range(1, category.size)]
