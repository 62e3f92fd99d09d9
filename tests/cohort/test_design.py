"""Designs that would give wrong risks, and the keys that settle them."""

import numpy as np
import pandas as pd
import pytest
from support import patients, settings, write_spec

import riskops
from riskops import DataError
from riskops.cohort import review_dataset

SIZE = 2000


def reviewed(folder, text, rows):
    return review_dataset(riskops.check(write_spec(folder, text, rows)), settings())


def blocking(dataset):
    return {finding.code for finding in dataset.findings if finding.blocks}


def timed(seed=0):
    rows = patients(SIZE, seed)
    when = np.random.default_rng(seed).uniform(1, 365, SIZE).round()
    day = pd.Timestamp("2015-01-01") + pd.to_timedelta(np.arange(SIZE) // 2, "D")
    return rows.assign(days_to_death=np.where(rows.y, when, np.nan), day=day)


def test_a_patient_id_that_repeats(tmp_path):
    rows = patients(600).assign(patient_id=np.arange(600) // 3)
    assert blocking(reviewed(tmp_path, "", rows)) == {"patients_repeat"}
    for subject, count in (("patient_id", 200), ("none", 600)):
        dataset = reviewed(tmp_path, f"data: {{subject: {subject}}}", rows)
        assert (blocking(dataset), len(set(dataset.rows.patients))) == (set(), count)
        assert "patient_id" not in [feature.name for feature in dataset.plan.features]


@pytest.mark.parametrize("more", ["", ", follow_up: {time: days_to_death, unit: d}"])
def test_a_blank_outcome(tmp_path, more):
    rows, text = timed(), "features: [a]\noutcome: {event: days_to_death <= 200, window: 200d%s}"
    assert blocking(reviewed(tmp_path, text % more, rows)) == {"outcome_blank"}
    dataset = reviewed(tmp_path, text % f"{more}, blank: no_event", rows)
    assert (blocking(dataset), len(dataset)) == (set(), SIZE)
    assert (dataset.events, dataset.outcomes.censored.sum()) == (
        (rows.days_to_death <= 200).sum(),
        0,
    )
    dataset = reviewed(tmp_path, text % f"{more}, blank: unknown", rows)
    assert (blocking(dataset), len(dataset)) == (set(), rows.y.sum())


def test_discharge_as_censoring(tmp_path):
    rows = patients(SIZE).assign(stay=np.random.default_rng(0).exponential(12, SIZE) + 0.1)
    text = "features: [a]\noutcome: {follow_up: {time: stay, unit: d}%s}"
    assert blocking(reviewed(tmp_path, text % "", rows)) == {"mostly_censored"}
    for key in ("competing: {event: y = 0, time: stay}", "incomplete_follow_up: weight"):
        assert blocking(reviewed(tmp_path, text % f", {key}", rows)) == set()
    for rule in ("negative", "exclude"):
        stated = text % f", incomplete_follow_up: {rule}"
        assert blocking(reviewed(tmp_path, stated, rows)) == {"incomplete_follow_up"}
        few = rows.assign(stay=np.where(rows.index < 60, 5, 30))
        assert blocking(reviewed(tmp_path, stated, few)) == set()


def test_open_windows(tmp_path):
    rows, text = timed(), "features: [a]\noutcome: {window: 365d}\ndata: {time: day%s}"
    assert blocking(reviewed(tmp_path, text % "", rows)) == set()
    last = rows.day.max()
    cut = rows.assign(y=(rows.days_to_death <= (last - rows.day).dt.days).astype(int))
    assert blocking(reviewed(tmp_path, text % "", cut)) == {"open_windows"}
    dataset = reviewed(tmp_path, text % f", observed_until: {last.date()}", cut)
    closed = rows[(last - rows.day).dt.days >= 365]
    assert (blocking(dataset), len(dataset), dataset.events) == (set(), len(closed), closed.y.sum())
    recent = rows.assign(day=rows.day + (pd.Timestamp.now().normalize() - last))
    assert blocking(reviewed(tmp_path, text % "", recent)) == {"open_windows"}


def test_rows_that_ended_before_the_index_time_leave_on_their_own_lines(tmp_path):
    rows = timed()
    rows.loc[:19, "days_to_death"] = -1.0 - np.arange(20)
    text = "features: [a]\noutcome: {event: days_to_death <= 30, blank: no_event}"
    assert [(s.code, s.removed) for s in reviewed(tmp_path, text, rows).attrition[1:]] == [
        ("dead", 20)
    ]
    rows["death_date"] = rows.day + pd.to_timedelta(rows.days_to_death, "D")
    dataset = reviewed(tmp_path, "features: [a]\ndata: {time: day}", rows)
    assert [(s.code, s.removed) for s in dataset.attrition[1:]] == [("dead", 20)]


def test_a_leak_blocks_and_a_name_does_not(tmp_path):
    rows = patients(800).assign(follow_up=lambda r: r.noise, cost=lambda r: r.noise + 2.1 * r.y)
    assert blocking(reviewed(tmp_path, "features: [follow_up]", rows)) == set()
    assert blocking(reviewed(tmp_path, "features: [cost]", rows)) == {"likely_leak"}
    assert blocking(reviewed(tmp_path, "accept: {likely_leak: Known at triage.}", rows)) == set()


def test_a_grave_state_is_no_leak_but_a_cause_of_death_is(tmp_path):
    rows = patients(SIZE).sort_values("y", ascending=False, ignore_index=True)
    rows["cause"] = np.where(rows.index < 100, "stroke", None)
    rows["shock"] = (rows.index < 60) | (rows.index >= SIZE - 2)
    assert blocking(reviewed(tmp_path, "features: [cause]", rows)) == {"likely_leak"}
    assert blocking(reviewed(tmp_path, "features: [shock]", rows)) == set()


def test_a_baseline_that_points_the_wrong_way(tmp_path):
    text = "baseline: {name: GCS, points: %s}"
    assert blocking(reviewed(tmp_path, text % "-a", patients())) == {"baseline_reversed"}
    assert blocking(reviewed(tmp_path, text % "noise", patients())) == set()


def test_an_incredible_model_of_death_during_the_stay(tmp_path):
    rows = patients(500).assign(early=lambda r: r.noise * 9, late=lambda r: r.noise * 9 + 3 * r.y)
    text = "outcome: {window: stay}\nalgorithm: {name: linear, params: {penalty: 0.00001}}"
    trained = riskops.train(write_spec(tmp_path, text, rows))
    assert blocking(trained) == {"incredible_model"}
    assert any("incredible_model" in objection for objection in trained.objections)
    page = trained.report.read_text()
    assert "during the stay" in page
    assert "within 30" not in page


def test_a_site_with_too_little_follow_up_is_refused(tmp_path):
    text = "features: [a]\noutcome: {window: 365d, follow_up: {time: t, unit: d}}"
    here, there = (timed(seed).assign(t=lambda r: r.days_to_death.fillna(400)) for seed in (0, 1))
    riskops.train(write_spec(tmp_path, text, here[:600]))
    with pytest.raises(DataError, match="short_follow_up"):
        riskops.validate(
            "test/1", there.assign(y=there.y * (there.t <= 150), t=there.t.clip(0, 150))
        )
