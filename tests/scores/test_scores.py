from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from support import settings, write_spec

import riskops
from riskops.cohort import build_dataset
from riskops.scores import load_score, published
from riskops.spec import Spec

PEOPLE = """
    y,sex,age,chol,hdl,sbp,smokes,creatinine
    1,Female,55,213,50,120,no,0.5
    0,male,39,213,50,120,yes,0.9
    0,male,55,,50,120,no,
    1,U,55,213,50,120,no,1
"""
PCE = """
    baseline:
      score: pce_10y
      inputs:
        age_years: age
        race: "'white'"
        total_cholesterol_mg_dl: chol
        hdl_cholesterol_mg_dl: hdl
        systolic_bp_mmhg: sbp
        bp_treated: false
        current_smoker: smokes
        diabetes: 0
"""
OWN = """
title: Ward score
gives: points
inputs:
  age: {unit: years, range: [40, 100]}
  smokes: Smokes now
formula: floor(age / 10) + 2 * smokes  -- age in decades
"""


def examples(name):
    """The cases in `examples/`, each with the source of its score, as a table.

    A yes-or-no input is yes if listed as `present`. Any other is missing unless among `values`.
    """
    text = (Path(__file__).with_name("examples") / f"{name}.yaml").read_text(encoding="utf-8")
    inputs = load_score(name).inputs
    absent = {key: None if kind.range or kind.levels else 0 for key, kind in inputs.items()}
    return pd.DataFrame(
        absent
        | case.get("values", {})
        | dict.fromkeys(case.get("present", ()), 1)
        | {"expected": case["score"]}
        | ({"expected_band": case["band"]} if "band" in case else {})
        for group in yaml.safe_load(text)["examples"]
        for case in group["cases"]
    )


@pytest.mark.parametrize("name", published())
def test_every_example(name):
    assert_expected_scores(name, examples(name))


@pytest.mark.parametrize("name", published())
def test_every_vector(shared, name):
    assert_expected_scores(name, shared / f"reference/scores/vectors/{name}.csv")


def assert_expected_scores(name, data):
    rows = riskops.calc(name, data)
    assert len(rows) >= 10
    tolerance = 1e-4 if name == "ckd_epi_2021" else 1e-6
    np.testing.assert_allclose(rows.score, rows.expected.astype(float), atol=tolerance, rtol=0)
    if "expected_band" in rows:
        assert list(rows.score_band) == list(rows.expected_band)


def test_every_vector_file_has_its_score(shared):
    assert sorted(f.stem for f in (shared / "reference/scores/vectors").iterdir()) == published()


def test_sex_may_be_a_letter():
    rows = pd.DataFrame({"sex": ["female", "F", "male", "m"], "age_years": 50})
    scores = riskops.calc("ckd_epi_2021", rows.assign(creatinine_mg_dl=1)).score
    assert scores[0] == scores[1] < scores[2] == scores[3]


def test_an_unusable_input_gives_the_reason_and_no_score():
    rows = pd.DataFrame(
        {"sex": ["male", "U", "male", "male"], "age_years": [50, 50, 12, 50]}
        | {"creatinine_mg_dl": [None, 1, 1, 88]}
    )
    result = riskops.calc("ckd_epi_2021", rows)
    assert result.score.isna().all()
    assert list(result.score_reason) == [
        "creatinine_mg_dl is missing",
        "sex is not female or male",
        "age_years is outside 18 to 120 years",
        "creatinine_mg_dl is outside 0.1 to 25 mg/dL",
    ]


@pytest.mark.parametrize(("window", "is_risk"), [("10y", True), ("3650d", True), ("5y", False)])
def test_as_a_baseline(tmp_path, window, is_risk):
    text = f"{PCE}    outcome: {{window: {window}}}\n"
    dataset = build_dataset(riskops.check(write_spec(tmp_path, text, PEOPLE)), settings())
    (baseline,) = dataset.plan.baselines
    assert baseline.is_risk == is_risk
    expected = [0.020522, np.nan, np.nan, np.nan]
    np.testing.assert_allclose(baseline.read(dataset.rows.values), expected, atol=1e-6)


def test_as_a_variable(tmp_path):
    text = "variables: {egfr: {score: ckd_epi_2021, inputs: {age_years: 50, creatinine_mg_dl: creatinine}}}"  # noqa: E501
    rows = riskops.extract(write_spec(tmp_path, text, PEOPLE))
    assert rows.egfr[0] == pytest.approx(114.1919, abs=1e-4)
    assert rows.egfr[2:].isna().all()


def test_a_sites_own_score_is_stored_as_its_formula(tmp_path):
    (tmp_path / "own.yaml").write_text(OWN)
    stored = riskops.check(write_spec(tmp_path, "baseline: {score: own.yaml}", PEOPLE))
    (tmp_path / "own.yaml").unlink()
    dataset = build_dataset(Spec.model_validate_json(stored.model_dump_json()), settings())
    points = dataset.plan.baselines[0].read(dataset.rows.values)
    np.testing.assert_array_equal(points, [5, np.nan, 5, 5])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("baseline: {score: pce5y}", "Did you mean `pce_5y`"),
        ("baseline: {score: rcri, inputs: {creatinine: x}}", "mean `creatinine_mg_dl`"),
        ("variables: {g: {score: ckd_epi_2021, input: {}}}", "variables.g.input: Unknown key"),
        (
            "baseline: {score: {title: t, gives: points, inputs: {a: x}, formula: b}}",
            "not an input",
        ),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(riskops.SpecError, match=message):
        riskops.check(write_spec(tmp_path, text))


def test_age_counts_in_completed_years():
    row = examples("revised_geneva").iloc[[0] * 3]
    scores = riskops.calc("revised_geneva", row.assign(age_years=[65, 65.9, 66])).score
    assert scores[0] == scores[1] == scores[2] - 1
