import numpy as np
import pytest
from scipy.optimize import approx_fprime

from riskops.model.losses import CoxLoss, LogisticLoss
from riskops.stats.outcomes import Outcomes


def timeline(seed, rows=40):
    rng = np.random.default_rng(seed)
    outcomes = Outcomes.within(rng.integers(3, size=rows), rng.integers(1, 9, rows) * 1.0, 7.0)
    return outcomes, rng.uniform(0.5, 2, rows), rng.normal(size=rows)


@pytest.mark.parametrize("seed", range(5))
def test_cox_is_the_fine_gray_likelihood_with_efron_ties(seed):
    outcomes, weight, margin = timeline(seed)
    observed, relative = outcomes.observed_until, weight * np.exp(margin)
    expected = 0
    for t in np.unique(outcomes.time[outcomes.event]):
        failing = outcomes.event & (outcomes.time == t)
        lingering = (outcomes.status == 2) * observed(np.array([t])) / observed(outcomes.time)
        at_risk = relative @ np.where(outcomes.time >= t, 1, lingering)
        for k in range(failing.sum()):
            left = at_risk - k / failing.sum() * relative[failing].sum()
            expected += weight[failing].mean() * np.log(left)
        expected -= weight[failing] @ margin[failing]
    assert CoxLoss(outcomes, weight).evaluate(margin)[0] == pytest.approx(expected)


@pytest.mark.parametrize("kind", [CoxLoss, LogisticLoss])
def test_gradients_match_finite_differences(kind):
    outcomes, weight, margin = timeline(0)
    loss = kind(outcomes, weight)
    numeric = approx_fprime(margin, lambda m: loss.evaluate(m)[0])
    np.testing.assert_allclose(loss.evaluate(margin)[1], numeric, atol=1e-4)
