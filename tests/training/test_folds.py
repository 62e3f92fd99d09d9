import numpy as np
import pytest

from riskops.training.folds import stratified_folds


@pytest.mark.parametrize("seed", range(5))
def test_patients_stay_together_and_events_are_spread(seed):
    rng = np.random.default_rng(seed)
    patient, event = rng.integers(700, size=2000), rng.random(2000) < 0.05
    fold = stratified_folds(patient, event, 5, seed)
    assert len(set(zip(patient, fold, strict=True))) == len(set(patient))
    assert np.ptp(np.bincount(fold, event)) <= 3
    assert np.ptp(np.bincount(fold)) <= 25
