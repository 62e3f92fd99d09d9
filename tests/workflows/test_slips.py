"""Slips that would lose a file or mislead a reader."""

import numpy as np
import pandas as pd
import pytest
from support import patients, write_spec

import riskops
from riskops.workflows.calc import calc_to
from riskops.workflows.extract import extract_to


@pytest.fixture
def rows():
    frame = patients(300)
    return frame.assign(risk=frame.a.rank(pct=True), days=np.arange(300) % 60, empty=np.nan)


def test_no_command_writes_over_its_input(tmp_path, rows):
    spec, file = write_spec(tmp_path, "", rows), tmp_path / "rows.csv"
    before = file.read_bytes()
    for slip in (
        lambda: extract_to(spec, file),
        lambda: calc_to("perc", file, file),
        lambda: riskops.evaluate(file, risk="risk", outcome="y", report=file),
    ):
        with pytest.raises(riskops.RiskopsError, match="is the input"):
            slip()
    assert file.read_bytes() == before


def test_evaluate_notices_a_status_of_one_and_two_and_an_empty_baseline(rows):
    options = {"risk": "risk", "outcome": "y", "follow_up": "days", "window": 30}
    warnings = riskops.evaluate(rows.assign(y=rows.y + 1), baseline="empty", **options).warnings
    assert "empty in every row" in warnings[0]
    assert "No row has the outcome 0" in warnings[1]
    with pytest.raises(riskops.DataError, match="fewer than 11 patients"):
        riskops.evaluate(rows, subject="ward", **options)


def test_algorithms_are_not_compared_on_too_few_events(tmp_path):
    rows = patients(40).assign(y=np.arange(40) // 32)
    evidence = riskops.train(write_spec(tmp_path, "algorithm: [linear, lightgbm]", rows)).evidence
    assert not evidence.model
    assert not evidence.algorithms


def test_a_site_with_other_units_and_codes_is_warned_of(tmp_path):
    site = patients(300, seed=1)
    site.assign(a=site.a * 88, ward=site.ward.str[0]).to_csv(tmp_path / "far.csv", index=False)
    text = "validation: {external: {far: {table: far.csv}}}"
    trained = riskops.train(write_spec(tmp_path, text, patients(400)))
    for result in (trained, riskops.validate("test/1", "far")):
        assert "`a` is outside the training range" in result.warnings[0]
        assert "In 100% of the rows, `ward` has a category" in result.warnings[1]
    assert not riskops.validate("test/1", site).warnings


def test_training_rows_cannot_validate_a_version_under_other_ids(tmp_path):
    rows = patients(400).assign(stay=np.arange(400))
    riskops.train(write_spec(tmp_path, "data: {id: stay}", rows))
    with pytest.raises(riskops.DataError, match="was fitted to these rows"):
        riskops.validate("test/1", rows.assign(stay=rows.stay + 1000).tail(300))


def test_training_rows_are_known_again_from_the_first_period_and_without_gaps(tmp_path):
    days = np.datetime64("2010-01-01") + 3 * np.arange(1500)
    rows = patients().assign(stay=np.arange(1500), day=days)
    rows["smoker"] = np.where(rows.stay < 1400, np.where(rows.noise > 0, "yes", "no"), None)
    text = "data: {id: stay, time: day}\nvalidation: {folds_by: index_time}"
    riskops.train(write_spec(tmp_path, text, rows))
    assert riskops.monitor("test/1", rows.head(300)).outcomes.judged == 0


def test_a_file_without_a_spec_is_settled_by_options(tmp_path, rows):
    file, columns = tmp_path / "vendor.csv", {"risk": "risk", "outcome": "y"}
    odd = rows.assign(y=rows.y.map({0: "No", 1: "Yes"}), ward="Süd", points=rows.b.round())
    odd.to_csv(file, sep=";", decimal=",", na_rep="?", encoding="cp1252", index=False)
    with pytest.raises(riskops.DataError, match="`--encoding`"):
        riskops.evaluate(file, **columns)
    with pytest.raises(riskops.DataError, match="`--missing`"):
        riskops.evaluate(file, baseline="points", encoding="cp1252", **columns)
    found = riskops.evaluate(file, baseline="points", encoding="cp1252", missing="?", **columns)
    clean = rows.assign(y=rows.y == 1, points=odd.points)
    assert found.evidence == riskops.evaluate(clean, baseline="points", **columns).evidence


@pytest.mark.parametrize("form", ["str", "category"])
def test_text_from_parquet_stays_text_in_a_spreadsheet(tmp_path, form):
    rows = pd.DataFrame({"sex": ["male"], "age_years": 50, "creatinine_mg_dl": 1, "note": "=1+1"})
    rows.astype({"note": form}).to_parquet(tmp_path / "rows.parquet")
    calc_to("ckd_epi_2021", tmp_path / "rows.parquet", tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").note[0] == "'=1+1"


def coarse(rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(1 * (rng.random((rows, 6)) < 0.04)).add_prefix("x")
    return frame.assign(y=1 * (rng.random(rows) < 0.1 + 0.1 * frame.sum(axis=1)))


def test_with_coarse_features_a_new_site_passes_and_a_sorted_copy_does_not(tmp_path):
    riskops.train(write_spec(tmp_path, "", coarse(2000, 0)))
    for rows in (300, 2000):
        assert not riskops.validate("test/1", coarse(rows, 1)).warnings
    with pytest.raises(riskops.DataError, match="was fitted to these rows"):
        riskops.validate("test/1", coarse(2000, 0).sort_values("y"))


def test_a_share_of_training_rows_is_warned_of(tmp_path):
    riskops.train(write_spec(tmp_path, "", patients(400)))
    mixed = pd.concat([patients(600, seed=1), patients(400).head(200)])
    assert "About 25% of these rows" in riskops.validate("test/1", mixed).warnings[0]


def test_a_holdout_too_small_to_judge_is_refused_before_fitting(tmp_path):
    with pytest.raises(riskops.DataError, match="the holdout needs 11 patients with"):
        riskops.plan(write_spec(tmp_path, "validation: {holdout: 0.05}", patients(400)))


def test_a_baseline_that_only_a_site_can_judge_is_reported(tmp_path):
    patients(300, seed=1).to_csv(tmp_path / "far.csv", index=False)
    text = """
    baseline: {name: old, points: a}
    validation: {outer: 2, external: {far: {table: far.csv}}}
    """
    rows = patients(40).assign(y=np.arange(40) // 32)
    assert "Metrics at far" in riskops.train(write_spec(tmp_path, text, rows)).report.read_text()


def test_a_number_that_means_missing_matches_however_it_is_written(tmp_path, rows):
    options = {"risk": "risk", "outcome": "y", "baseline": "b"}
    clean = riskops.evaluate(rows, **options).evidence
    rows.fillna({"b": -99}).to_csv(tmp_path / "rows.csv", index=False)
    rows.fillna({"b": -99}).to_excel(tmp_path / "rows.xlsx", index=False)
    for file, how in (
        ("rows.csv", {"missing": "-99"}),
        ("rows.xlsx", {"missing": "-99,0", "decimal": ","}),
    ):
        found = riskops.evaluate(tmp_path / file, **options, **how).evidence
        assert found.baseline["auroc"] == clean.baseline["auroc"]


def test_the_source_is_judged_after_the_study_period_and_not_before(tmp_path):
    rows = patients(2000).assign(day=np.datetime64("2010-01-01") + np.arange(2000), n=range(2000))
    text = """
    data: {id: n, time: day}
    cohort: {development_only: {period: "day BETWEEN '2011-01-01' AND '2013-12-31'"}}
    """
    riskops.train(write_spec(tmp_path, text, rows))
    found = riskops.monitor("test/1", source=True)
    assert found.rows == found.outcomes.judged == (rows.day >= "2014-01-01").sum()


def test_a_cut_off_from_a_balanced_sample_moves_to_the_true_rate(tmp_path):
    rows, text = patients(), "thresholds: {low: {below: 0.2, set_at_prevalence: 0.5}}"
    riskops.train(write_spec(tmp_path, text, rows))
    cutoff, rate = riskops.load("test/1").bundle.cutoffs["low"].risk, rows.y.mean()
    assert cutoff / (1 - cutoff) == pytest.approx(0.25 * rate / (1 - rate))


def test_a_missing_mark_of_zero_is_not_passed_over(rows):
    with pytest.raises(riskops.SpecError, match="Expected text"):
        riskops.evaluate(rows, risk="risk", outcome="y", missing=0)
