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
