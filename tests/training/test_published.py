"""Unpenalised linear models give published coefficients."""

import json

import pandas as pd
import pytest
from support import write_spec

import riskops


def test_gusto(shared, tmp_path):
    expected = json.loads((shared / "reference/gusto/expected.json").read_text())
    published = expected["reproduced"]["coefficients"]
    intercept = next(name for name in published if "ntercept" in name)
    slopes = {name: value for name, value in published.items() if name != intercept}
    text = f"""
        data: {{table: {shared}/reference/gusto/gusto_prepared.csv.gz}}
        outcome: {{event: day30}}
        features: [{", ".join(slopes)}]
        algorithm: {{name: linear, params: {{penalty: 0}}}}
        """
    fitted = riskops.train(write_spec(tmp_path, text)).coefficients
    assert fitted == pytest.approx(slopes | {"(intercept)": published[intercept]}, abs=1e-5)


def test_breast_recurrence(shared):
    folder = shared / "reference/rotterdam_gbsg"
    trained = riskops.train(shared / "specs/breast-recurrence-5y.yaml")
    published = json.loads((folder / "expected.json").read_text())["published"]["basic"]
    for name, value in published["coefficients"].items():
        assert trained.coefficients[name] == pytest.approx(value, abs=1e-4)
    risks = riskops.load("breast-recurrence-5y/1").predict(folder / "validation.csv").risk
    from_r = pd.read_csv(folder / "validation_predictions.csv").risk_5y_basic
    assert risks.tolist() == pytest.approx(from_r.tolist(), abs=1e-5)
