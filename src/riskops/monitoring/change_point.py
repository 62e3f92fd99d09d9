"""When a change began."""

import numpy as np

from riskops.core.arrays import Floats


def change_point(residuals: Floats, variances: Floats | None = None) -> int:
    """The row from which residuals, in order of time and of mean zero until then, have moved.

    It is the maximum-likelihood estimate for a step of unknown size: Hinkley (1970), Inference
    about the change-point in a sequence of random variables, Biometrika 57.
    """
    variances = np.ones(len(residuals)) if variances is None else variances
    sums, spreads = (np.cumsum(each[::-1])[::-1] for each in (residuals, variances))
    return int(np.argmax(sums**2 / (spreads + spreads[0] / 100 + 1e-12)))
