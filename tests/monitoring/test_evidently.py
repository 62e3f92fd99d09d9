"""The checks as Evidently metrics, and the workspace that keeps their snapshots."""

import re
import tarfile
from datetime import datetime

import numpy as np
import requests
from evidently import Report
from support import ROOT

from riskops import Settings
from riskops.core.processes import LOOPBACK, free_port
from riskops.evidence.profile import Profile, feature_histogram, output_histograms
from riskops.model.encoding import EncodedFeature
from riskops.monitoring.datasets import current_dataset
from riskops.monitoring.launch import trends_server
from riskops.monitoring.metrics.drift import VariableDrift
from riskops.monitoring.metrics.summary import TREND_POINT
from riskops.monitoring.report import run_report
from riskops.monitoring.trends import save_snapshot

RNG = np.random.default_rng(0)
RISK, PULSE = RNG.uniform(0, 0.3, 2000), RNG.normal(80, 12, 2000)
PROFILE = Profile(
    independent_rows=2000,
    # A feature may have the name of one of the dataset's own columns.
    features=(feature_histogram(EncodedFeature(name="patient", low=0, high=200), PULSE),),
    outputs=output_histograms(RISK, RISK, {}),
)
DRIFT = VariableDrift(profile=PROFILE, cutoffs={}, least_shift=0.15)


def dataset(shift):
    return current_dataset({"patient": PULSE + shift}, RISK, np.arange(2000))


def test_a_metric_computes_from_the_dataset_that_evidently_gives_it():
    report = Report([DRIFT])
    assert [report.run(dataset(shift)).dict()["metrics"][0]["value"] for shift in (0, 9)] == [0, 1]


def test_each_check_is_a_test_and_the_snapshot_holds_no_parameter_or_row():
    snapshot = run_report("test/1", [DRIFT], dataset(9), {}, datetime.now()).snapshot()
    assert {test.name: test.status.value for test in snapshot.tests_results} == {
        "drift: patient": "FAIL",
        "missing: patient": "SUCCESS",
        "drift: risk": "SUCCESS",
    }
    text = snapshot.dumps()
    assert "independent_rows" not in text
    numbers = {float(number) for number in re.findall(r"\d+\.\d{6,}", text)}
    assert numbers.isdisjoint([*RISK, *PULSE + 9])


def test_the_trends_of_a_0_1_0_workspace_open_and_go_on(tmp_path):
    with tarfile.open(ROOT / "tests/stored/0.1.0-operated.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    settings, port = Settings(home=tmp_path / "home", user="author"), free_port()
    (folder,) = (settings.home / "private/monitoring/workspace").glob("*/snapshots")
    name = re.search(r'"name": "(.*?)"', (folder.parent / "metadata.json").read_text())[1]
    checked = run_report(f"{name}/1", [DRIFT], dataset(9), {}, datetime(2100, 1, 1))
    save_snapshot(name, checked.snapshot(), settings)
    api, project = f"http://{LOOPBACK}:{port}/api", folder.parent.name
    with trends_server(port, settings):
        for path in (f"projects/{project}", f"v2/projects/{project}", f"v2/dashboards/{project}"):
            for change in (requests.delete, requests.post):
                assert change(f"{api}/{path}").status_code == 405
        dashboard = requests.get(f"{api}/v2/dashboards/{project}").json()
        (line,) = dashboard["panels"][0]["values"]
        assert line["metric"] == TREND_POINT
        url = f"{api}/v2/snapshots/{project}/data_series_batch"
        (series,) = requests.post(url, json={"series_filter": [line]}).json()["series"]
        assert len(series["values"]) == 2 and None not in series["values"]
        for snapshot in folder.glob("*.json"):
            page = requests.get(f"{api}/projects/{project}/{snapshot.stem}/data")
            assert page.ok and "Rows in the window" in page.text
