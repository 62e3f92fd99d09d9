"""The whole loop, as a user runs it."""

import json
from importlib.metadata import version

import mlflow
import numpy as np
import pandas as pd
import pytest
from support import patients, post, run, settings, write_spec

import riskops
from riskops.core.processes import free_port


@pytest.mark.slow
def test_readmission_from_spec_to_monitor(shared, tmp_path):
    data = shared / "data/diabetes130/diabetic_data.csv.gz"
    trained = run("train", shared / "specs/readmission-30d.yaml", "--json")
    assert trained.returncode == 0, trained.stderr
    result = json.loads(trained.stdout)
    assert (result["rows"], result["events"]) == (99_343, 11_314)
    assert result["evidence"]["model"]["auroc"]["estimate"] >= 0.67
    assert result["evidence"]["baseline"]["auroc"]["estimate"] == pytest.approx(0.607, abs=5e-4)
    assert result["gates"] == {"beats the baseline": True, "calibrated": True}
    source = pd.read_csv(data, keep_default_na=False)
    risks = from_version_to_monitor("readmission-30d", data, source, "num_medications", tmp_path)
    assert risks.id.tolist() == source.encounter_id.tolist()
    assert risks.in_cohort.sum() == 99_343


def test_made_up_stays_from_spec_to_monitor(tmp_path):
    source = patients(4000).rename(columns={"y": "readmitted"}).fillna("")
    text = "outcome: {event: readmitted = 1}\nalgorithm: xgboost\nthresholds: {high: 0.3}"
    assert run("train", write_spec(tmp_path, text, source)).returncode == 0
    assert (
        len(from_version_to_monitor("test", tmp_path / "rows.csv", source, "a", tmp_path)) == 4000
    )


def from_version_to_monitor(name, data, source, shifting, tmp_path):
    """Approve, score in every way, and monitor. Gives the batch's risks."""
    own = run("approve", f"{name}/1")
    assert own.returncode == 1
    assert "author" in own.stderr
    assert run("approve", f"{name}/1", RISKOPS_USER="reviewer").returncode == 0

    assert run("predict", name, data, "--out", tmp_path / "risks.csv").returncode == 0
    risks = pd.read_csv(tmp_path / "risks.csv", low_memory=False)

    sample = source.iloc[::400].drop(columns="readmitted")
    with riskops.serve(free_port(), key="a-key-for-this-test") as serving:
        url, body = (
            f"{serving.url}/models/{name}/predict",
            {"rows": sample.to_dict("records")},
        )
        assert post(url, body)[0] == 401
        _, reply = post(url, body, "a-key-for-this-test")
    mlflow.set_tracking_uri(f"sqlite:///{settings().home}/mlflow.db")
    pyfunc = mlflow.pyfunc.load_model(f"models:/{name}@champion")
    mlflow.set_tracking_uri(None)
    for other in ([p["risk"] for p in reply["predictions"]], pyfunc.predict(sample.iloc[:, ::-1])):
        np.testing.assert_allclose(other, risks.risk[::400], rtol=0, atol=1e-9)

    assert run("monitor", name, "--data", data).returncode == 0
    source.assign(**{shifting: source[shifting] + 8}).to_csv(tmp_path / "s.csv", index=False)
    shifted = run("monitor", name, "--data", tmp_path / "s.csv", "--json")
    assert shifted.returncode == 3
    assert shifting in [alert["variable"] for alert in json.loads(shifted.stdout)["alerts"]]
    return risks


def test_repeated_patients_cannot_leak(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(1000, 6)).round(3), columns=list("abcdef"))
    rows = rows.assign(patient=rows.index, y=rng.integers(2, size=1000)).loc[rows.index.repeat(4)]
    text = "algorithm: lightgbm\nfeatures: [a, b, c, d, e, f]\n"
    text += "accept: {copied_rows: On purpose., patients_repeat: Too., likely_leak: Too.}\n"
    grouped = riskops.train(write_spec(tmp_path, text + "data: {subject: patient}", rows))
    leaky = riskops.train(write_spec(tmp_path, text, rows))
    assert grouped.evidence.model["auroc"].estimate < 0.55
    assert leaky.evidence.model["auroc"].estimate > 0.7
    monkeypatch.setenv("RISKOPS_USER", "reviewer")
    with pytest.raises(riskops.RefusedError, match="auroc"):
        riskops.approve("test/1")


def test_the_same_run_gives_the_same_evidence_and_is_logged(tmp_path, home):
    spec = write_spec(tmp_path, "algorithm: [lightgbm, linear]\nsubgroups: [ward]", patients())
    first, second = riskops.train(spec), riskops.train(spec)
    assert (first.version, second.version) == (1, 2)
    assert first.evidence == second.evidence
    client = mlflow.MlflowClient(f"sqlite:///{home}/mlflow.db", f"sqlite:///{home}/mlflow.db")
    parent = client.get_run(client.get_model_version("test", "1").run_id)
    assert {"riskops.data_fingerprint", "library.lightgbm"} <= set(parent.data.tags)
    query = f"tags.mlflow.parentRunId = '{parent.info.run_id}'"
    children = client.search_runs([parent.info.experiment_id], query)
    assert len(children) == 3
    assert client.get_metric_history(children[0].info.run_id, "trial.log_loss")


def test_a_failed_gate_exits_3_and_blocks_approval(tmp_path):
    spec = write_spec(tmp_path, "gates: {perfect: model.auroc.lower > 0.99}", patients())
    assert run("train", spec).returncode == 3
    refused = run("approve", "test/1", RISKOPS_USER="reviewer")
    assert refused.returncode == 1
    assert "perfect" in refused.stderr


@pytest.mark.parametrize(
    "text", ["algoritm: linear", "features: [absent]", "data: {table: base.bin}"]
)
def test_bad_input_gives_one_message_and_registers_nothing(tmp_path, text):
    (tmp_path / "base.bin").write_bytes(bytes(range(256)))
    failed = run("train", write_spec(tmp_path, text, patients(100)))
    assert failed.returncode == 1
    assert failed.stderr.count("Error:") == 1
    assert "Traceback" not in failed.stderr
    assert riskops.models().empty


@pytest.mark.slow
def test_demo():
    demo = run("demo", "--json")
    assert demo.returncode == 0, demo.stderr
    alerts = json.loads(demo.stdout)["monitored"]["alerts"]
    assert any("creatinine" in alert["variable"] for alert in alerts)


def test_the_version_and_verbose_options(tmp_path):
    assert run("--version").stdout == f"riskops {version('riskops')}\n"
    spec = write_spec(tmp_path, "features: [absent]", patients(100))
    quiet = run("plan", spec, RISKOPS_API_KEY="a-secret").stderr
    for arguments in (("--verbose", "plan", spec), ("plan", spec, "--verbose")):
        told = run(*arguments, RISKOPS_API_KEY="a-secret").stderr
        assert "Read 100 rows of" in told and "Traceback" in told and told.endswith(quiet)
        assert "a-secret" not in told
    assert quiet.startswith("Error:")
