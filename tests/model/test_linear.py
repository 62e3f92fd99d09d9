import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from riskops.core.errors import DataError
from riskops.model.learners import linear
from riskops.model.learners.interface import LearnerData
from riskops.model.losses import LogisticLoss
from riskops.stats.outcomes import Outcomes

RNG = np.random.default_rng(0)
DESIGN = RNG.normal(size=(500, 8))
EVENT = RNG.random(500) < expit(DESIGN[:, 0] - DESIGN[:, 1] - 1)


def slopes(event=EVENT, penalty=0.02, l1_ratio=0.5, is_trial=False):
    train = LearnerData(DESIGN, LogisticLoss(Outcomes.binary(event), np.ones(500)))
    learner = linear.Linear(train, train if is_trial else None, [], 0)
    return learner.fit({"penalty": penalty, "l1_ratio": l1_ratio}).slopes


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
def test_the_elastic_net_matches_scikit_learns(l1_ratio):
    theirs = LogisticRegression(C=0.1, l1_ratio=l1_ratio, solver="saga", tol=1e-9, max_iter=5000)
    expected = theirs.fit(DESIGN, EVENT).coef_[0]
    np.testing.assert_allclose(slopes(l1_ratio=l1_ratio), expected, atol=1e-5)


@pytest.mark.parametrize("early_stop", [{"maxiter": 1}, {"ftol": 0.1}])
def test_a_solver_that_stops_short_is_run_on(monkeypatch, early_stop):
    expected = slopes()
    monkeypatch.setattr(linear, "_TIGHT", linear._TIGHT | early_stop)
    np.testing.assert_allclose(slopes(), expected, atol=1e-6)


@pytest.mark.parametrize("is_trial", [False, True])
def test_an_unconverged_fit_is_refused(monkeypatch, is_trial):
    for options in (linear._LOOSE, linear._TIGHT, linear._RETRY):
        monkeypatch.setitem(options, "maxiter", 1)
    with pytest.raises(DataError, match="did not converge"):
        slopes(DESIGN[:, 0] > 0, penalty=1e-4, is_trial=is_trial)


def test_complete_separation_needs_a_penalty():
    assert slopes(DESIGN[:, 0] > 0)[0] > 1
    with pytest.raises(DataError, match="separate events from non-events"):
        slopes(DESIGN[:, 0] > 0, penalty=0)
