"""A site that is matched to the development cohort's case mix."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from support import patients, write_spec

import riskops

SITE = "features: [a, ward]\nvalidation: {external: {far: {table: far.csv, match_on: [ward]}}}"


def test_figures_are_those_of_the_reweighted_rows(tmp_path):
    home, far = patients(), patients(3000, seed=1)
    far = pd.concat([far[far.y == 0], far[(far.y == 1) & (far.ward == "west")], patients(300, 2)])
    far.to_csv(tmp_path / "far.csv", index=False)
    found = riskops.train(write_spec(tmp_path, SITE, home)).evidence.external["far"].model
    ratios = home.value_counts(["y", "ward"]) / far.value_counts(["y", "ward"])
    weights = ratios[list(zip(far.y, far.ward, strict=True))].to_numpy()
    risk = riskops.load("test/1").predict(far).risk
    assert found["observed_risk"].estimate == pytest.approx(home.y.mean())
    assert found["mean_risk"].estimate == pytest.approx(np.average(risk, weights=weights))
    assert found["auroc"].estimate == pytest.approx(
        roc_auc_score(far.y, risk, sample_weight=weights)
    )


def test_a_site_without_a_large_stratum_is_refused(tmp_path):
    far = patients(seed=1)
    far[far.ward != "west"].to_csv(tmp_path / "far.csv", index=False)
    with pytest.raises(riskops.DataError, match="strata that this site lacks"):
        riskops.train(write_spec(tmp_path, SITE, patients()))
