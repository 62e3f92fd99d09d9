"""The report says only what the evidence shows."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from support import patients, write_spec

import riskops
from riskops.evidence.assess import assess
from riskops.evidence.curves import compute_plots
from riskops.evidence.predictions import Levels, Predictions
from riskops.evidence.risk_groups import RiskGroupData
from riskops.report.calibration_verdict import miscalibrated
from riskops.stats.outcomes import Outcomes
from riskops.stats.sample import Sample


def simulated(rows, seed=0):
    rng = np.random.default_rng(seed)
    risk = expit(rng.normal(-1.5, 1, rows))
    other = expit(logit(risk) + rng.normal(size=rows))
    return pd.DataFrame({"risk": risk, "other": other, "y": (rng.random(rows) < risk) * 1})


def page(rows, **options):
    found = riskops.evaluate(rows, risk="risk", outcome="y", baseline="other", **options)
    return found.report.read_text()


def test_the_banner_is_green_only_for_calibrated_risks():
    rows = simulated(20_000)
    sound = page(rows)
    assert 'class="verdict good"' in sound
    assert "Risks are well calibrated" in sound
    assert 'class="verdict bad"' in page(rows.assign(risk=(2.6 * rows.risk).clip(upper=0.99)))


def test_a_fault_in_the_lowest_tenth_is_named():
    rows = simulated(20_000)
    lowest = rows.risk < rows.risk.quantile(0.1)
    rows.loc[lowest, "y"] = (np.arange(lowest.sum()) % 12 == 0) * 1
    assert re.search(r"in one band of risk, 4\.\d% predicted, 8\.\d% observed", page(rows))


def test_a_perfect_model_with_many_subgroups_is_seldom_called_off():
    groups, alarms = Levels(tuple(map(str, range(20))), np.arange(3000) % 20), 0
    for seed in range(20):
        rows = simulated(3000, seed)
        sample = Sample.of(Outcomes.binary(rows.y.to_numpy() == 1))
        p = Predictions(sample, rows.risk.to_numpy(), np.zeros(3000, int), subgroups={"g": groups})
        alarms += bool(miscalibrated(assess(p))["subgroup"])
    assert alarms <= 2


def test_a_stretched_baseline_gains_nothing_and_no_report_is_overwritten():
    rows = simulated(2000)
    rows = rows.assign(other=rows.risk, risk=expit(2 * logit(rows.risk) + 1.3))
    first, second = (
        riskops.evaluate(rows, risk="risk", outcome="y", baseline="other") for _ in "12"
    )
    assert not re.search("NRI|IDI", first.report.read_text())
    assert first.report != second.report


def test_a_masked_count_does_not_follow_from_the_others():
    rows = simulated(1000).assign(ward=["a", "b"] * 485 + ["c"] * 30)
    rows.loc[970:, "y"] = [1] * 3 + [0] * 27
    rows.loc[:3, "other"] = np.nan
    found = riskops.evaluate(
        rows, risk="risk", outcome="y", baseline="other", group="ward"
    ).evidence
    assert [level.events for level in found.subgroups["ward"].values()].count(None) == 2
    assert found.baselines["other"].rows is None


def test_incidence_is_flat_where_there_were_no_events():
    rng = np.random.default_rng(0)
    event = np.arange(400) < 50
    time = np.where(event, rng.uniform(0, 100, 400), 365)
    sample = Sample.of(Outcomes(event.astype(int), time, 365.0, True))
    p = Predictions(sample, rng.random(400), np.zeros(400, int))
    groups = {"outcome": RiskGroupData(sample, np.zeros(400, int), np.empty((400, 0)))}
    line = compute_plots(p, groups).incidence["outcome"]["1"]
    assert np.interp([115, 365], line.x, line.y) == pytest.approx([50 / 400] * 2)


def test_the_cohort_is_described_as_it_is(tmp_path):
    rows = patients(1234).assign(age=np.repeat([20, 55, 60, 77, 99], [305, 100, 400, 124, 305]))
    text = "validation: {holdout: 0.3}\ncohort: {exclude: {odd: noise > 2.7}}"
    html = riskops.train(write_spec(tmp_path, text, rows)).report.read_text()
    kept = rows[rows.noise <= 2.7]
    assert f"<small>{len(kept):,} patients" in html
    assert "<b>About 1,200</b>" in html
    assert "{1:g} ({0:g} to {2:g})".format(*kept.age.quantile([0.25, 0.5, 0.75])) in html
    assert "<h1>test/1</h1>" in html
