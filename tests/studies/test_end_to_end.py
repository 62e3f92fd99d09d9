"""Each study through train, approve, serve and monitor, on one small set of made-up records."""

import shutil
from datetime import timedelta
from textwrap import dedent

import pandas as pd
import pytest
from support import ROOT, post, settings

import riskops
from riskops.cohort import build_dataset
from riskops.core.processes import free_port
from riskops.evidence.study import Study
from riskops.spec.data import TableData
from riskops.spec.shipped import shipped
from riskops.workflows.demo import POLICY

pytestmark = pytest.mark.slow

SMALL = "extends: {}.yaml\nvalidation: {{outer: 2, inner: 2, trials: 1, repeats: 1}}"
# With so few events, some studies must spare the holdout or a criterion to meet the policy.
CHANGES = {
    "vte-diagnosis-large": "",
    "perform": """
        data: {omop: large}
        validation: {holdout: null}
        algorithm: {name: linear, params: {penalty: 0.05, l1_ratio: 0.3}}
        calibration: logistic""",
    "ascvd-ehr": "validation: {holdout: {share: 0.4}}",
    "surgery-macce": "validation: {holdout: null}",
    "fourier-top25": """
        validation: {holdout: null, learning_curves: {patients: [0.5], variables: [4]}}
        cohort: {include: {on a statin: null}}""",
}
ON_RECORDS = {
    n for n, file in shipped().items() if not isinstance(riskops.check(file).data, TableData)
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studies") / "specs"
    shutil.copytree(ROOT / "specs", folder, ignore=shutil.ignore_patterns("records", "data"))
    for site, patients in {"a": 12_000, "b": 2500, "c": 3000}.items():
        riskops.synth(folder / "records" / site, patients, site=site)
    riskops.synth(folder / "large", 30_000)
    riskops.synth(folder / "later", 5000, seed=1)
    return folder


def small(folder, name):
    (folder / "small.yaml").write_text(SMALL.format(name))
    (folder / "changed.yaml").write_text(f"extends: small.yaml\n{dedent(CHANGES[name])}")
    return folder / "changed.yaml"


def test_each_study_from_spec_to_monitor(folder, home, monkeypatch, tmp_path):
    home.mkdir()
    (home / "policy.yaml").write_text(POLICY)
    trained = {name: riskops.train(small(folder, name)) for name in CHANGES}
    vte, perform, ascvd, surgery, fourier = (each.evidence for each in trained.values())

    assert set(vte.external) == {"biobank", "second_hospital"}
    assert vte.external["biobank"].model["observed_risk"].estimate == pytest.approx(
        vte.model["observed_risk"].estimate, abs=0.005
    )
    assert set(vte.parts) == {"dvt", "pe"}
    assert set(vte.risk_groups) == {"outcome", "mortality", "recurrence"}
    assert "rule_out" in vte.subgroups["cancer"]["false"].thresholds
    assert len(perform.baselines) == 3
    assert {"share_flagged", "events_missed"} <= set(perform.thresholds["avoid_scan"])
    assert len(ascvd.algorithms) == 5
    assert next(iter(ascvd.baselines.values())).elsewhere.rows > 0
    assert len(surgery.baselines) == 3
    assert len(fourier.baselines) == len(fourier.algorithms) == 4
    assert {"harrell_c", "ece"} <= set(fourier.model)
    assert {"auroc", "ece"} <= set(fourier.horizons["1y"].model)
    for evidence in (vte, ascvd, surgery):
        assert evidence.model["auroc"].estimate > 0.6

    assert "case-control" in trained["vte-diagnosis-large"].report.read_text()
    assert "case-control" in trained["vte-diagnosis-large"].objections[0]
    trained["vte-diagnosis-large"] = riskops.recalibrate("vte-diagnosis-large/1", prevalence=0.06)
    monkeypatch.setenv("RISKOPS_USER", "reviewer")
    for name, each in trained.items():
        riskops.approve(f"{name}/{each.version}")

    patient = {
        "id": "1",
        "time": "2025-03-09",
        "sex": "male",
        "race": "White",
        "ethnicity": None,
        "census_income": 60_000,
        "census_graduates": 0.3,
        "observed_from": "2010-01-01",
        "events": [
            {"code": "ICD10CM/I10", "domain": "condition", "time": "2024-11-20", "setting": None}
        ],
    }
    rows = [patient | {"birth": "1940-05-02"}]
    with riskops.serve(free_port(), key="a-key-for-this-test") as serving:
        for name in trained:
            url = f"{serving.url}/models/{name}/predict"
            status, reply = post(url, {"rows": rows}, "a-key-for-this-test")
            assert status == 200, reply
            assert 0 < reply["predictions"][0]["risk"] < 1
    for name in trained:
        monitored = riskops.monitor(name, folder / "later")
        assert monitored.rows > 100
        assert monitored.report.exists()

    cohort = riskops.extract(folder / "surgery-macce.yaml")
    day = cohort.index_time.dt.date.mode()[0]
    out, page = tmp_path / "today.csv", tmp_path / "today.html"
    riskops.predict("surgery-macce", out=out, as_of=day, worklist=page)
    listed = cohort.subject[cohort.index_time.dt.date == day]
    assert set(pd.read_csv(out, dtype=str).subject) == set(listed)
    assert all(subject in page.read_text() for subject in listed)


@pytest.mark.parametrize("name", sorted(ON_RECORDS - CHANGES.keys()))
def test_every_other_spec_builds_its_cohort(folder, name):
    dataset = build_dataset(
        riskops.check(folder / f"{name}.yaml", folder / "records/b"), settings()
    )
    assert 0 < dataset.events < len(dataset)


def test_a_scan_is_positive_if_the_embolism_is_then_diagnosed(folder):
    spec = folder / "perform.yaml"
    (folder / "coded.yaml").write_text(
        "extends: perform.yaml\nconcepts: {embolism_seen: [ICD10CM/I26*]}\noutcome: {window: 30d}"
    )
    reported, coded = (
        riskops.extract(each, folder / "later").set_index("id").outcome == 1
        for each in (spec, folder / "coded.yaml")
    )
    assert reported.sum() > 20
    assert (reported != coded).mean() < 0.02


def test_other_outcomes_are_followed_from_the_cases_own_index(folder):
    spec = riskops.check(folder / "vte-diagnosis-small.yaml", folder / "later")
    dataset = build_dataset(spec, settings())
    others = Study.of(spec, dataset, settings()).others
    places, deaths = others["mortality"]
    assert (places >= 0).all()
    died = pd.read_parquet(folder / "later/death").astype({"person_id": str}).set_index("person_id")
    rows = dataset.table().to_pandas()
    wait = pd.to_datetime(rows.subject.map(died.death_date)) + timedelta(1) - rows.index_time
    assert (deaths.event[places] == (wait <= timedelta(3652.5))).all()

    places, again = others["recurrence"]
    recurred = again.event[places]
    assert recurred.any()
    assert dataset.outcomes.event[recurred].all()
    assert again.time[places][recurred].min() >= 90


def test_the_tour_trains(folder, shared, monkeypatch):
    monkeypatch.setenv("SITE_A", str(folder / "later"))
    monkeypatch.setenv("SITE_B", str(folder / "records/b"))
    trained = riskops.train(shared / "specs/tour.yaml", quick=True)
    assert trained.evidence.external["site_b"].model["harrell_c"].estimate > 0.6
    assert len(trained.gates) == 3
