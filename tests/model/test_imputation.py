import numpy as np
import pytest
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.linear_model import Ridge

from riskops.model.imputation import Imputer

pytestmark = pytest.mark.filterwarnings("ignore:.IterativeImputer")


def labs(seed, rows=2000):
    """Six correlated columns in unlike units, whole and with a quarter of the values missing."""
    rng = np.random.default_rng(seed)
    truth = rng.normal(size=(rows, 1)) + 0.5 * rng.normal(size=(rows, 6))
    truth = truth * [1, 5, 50, 1, 1, 2] + 9
    return truth, np.where(rng.random(truth.shape) < 0.25, np.nan, truth)


def test_a_stored_imputer_imputes_new_rows_as_scikit_learn_does():
    train, new = labs(0)[1], labs(1)[1]
    stored = Imputer.model_validate_json(Imputer.fit(train, "iterative").model_dump_json())
    mean, scale = np.nanmean(train, axis=0), np.nanstd(train, axis=0)
    theirs = IterativeImputer(Ridge(10), max_iter=2).fit((train - mean) / scale)
    expected = theirs.transform((new - mean) / scale) * scale + mean
    np.testing.assert_allclose(stored(new), expected, rtol=0, atol=1e-9)
    np.testing.assert_allclose(stored(new[5:6]), expected[5:6], rtol=0, atol=1e-9)


def test_a_few_rounds_are_as_accurate_as_many():
    truth, values = labs(0)
    ours = Imputer.fit(values, "iterative")(values)
    theirs = IterativeImputer(max_iter=30).fit_transform(values)
    errors = [(((filled - truth) / truth.std(axis=0)) ** 2).mean() for filled in (ours, theirs)]
    assert errors[0] < 1.03 * errors[1]


@pytest.mark.parametrize("incomplete", [0, 3])
def test_columns_that_training_never_lacked_are_still_imputed_from_the_others(incomplete):
    (train, gappy), truth = labs(0), labs(1)[0]
    train[:, :incomplete] = gappy[:, :incomplete]
    imputed = Imputer.fit(train, "iterative")(np.where(np.arange(6) >= 4, np.nan, truth))
    assert ((imputed - truth).std(axis=0) < 0.55 * truth.std(axis=0)).all()


def test_a_column_that_the_sampled_rows_lack_gets_its_mean():
    values = labs(0, 20_002)[1]
    values[:, 0] = np.nan
    values[[1, 3], 0] = 4, 6
    imputed = Imputer.fit(values, "iterative")(values)
    assert np.isfinite(imputed).all()
    np.testing.assert_allclose(imputed[4:, 0], 5)
