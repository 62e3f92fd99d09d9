"""What a release stored opens whole in this one. Never rewrite an archive to make this pass.

Both archives were written by riskops 0.1.0. The second is of a store in operation, with a model of
each kind of source, alerts, keys and accounts.
"""

import json
import tarfile
from pathlib import Path

import jsonschema
import pytest
from support import post, settings

import riskops
from riskops.artifact.documents import DOCUMENTS
from riskops.artifact.schemas import SCHEMA_FILE
from riskops.core.processes import free_port
from riskops.serving.keys import KeyStore, digest
from riskops.serving.log import LogError, PredictionLog
from riskops.workflows.keys import add_key
from riskops.workflows.users import list_users

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))


def unpack(archive, folder, monkeypatch):
    with tarfile.open(archive) as files:
        files.extractall(folder, filter="data")
    expected = json.loads((folder / "expected.json").read_text())
    monkeypatch.setenv("RISKOPS_USER", "reviewer")
    for name, value in zip(("USERNAME", "PASSWORD"), expected.get("account", ()), strict=False):
        monkeypatch.setenv(f"MLFLOW_TRACKING_{name}", value)
    return expected


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.name)
def test_models_ledger_and_log_open(archive, tmp_path, monkeypatch):
    expected = unpack(archive, tmp_path, monkeypatch)
    schema = json.loads(SCHEMA_FILE.read_text())
    for model, (data, risks) in expected["risks"].items():
        loaded = riskops.load(model)
        assert loaded.predict(tmp_path / data).risk.tolist() == pytest.approx(risks, abs=1e-9)
        bundle = loaded.bundle
        assert bundle.spec.name and bundle.evidence.model and bundle.profile and bundle.record
        # The schema requires every key, so nothing is left to today's defaults.
        upgraded = {n: json.loads(text) for n, text in bundle.current.items() if n in DOCUMENTS}
        jsonschema.validate(upgraded, schema)
    assert not riskops.audit(contains=expected["head"]).faults
    assert riskops.load("test").version.number == 1
    log = PredictionLog().read("test", 1).to_pandas()
    assert dict(zip(log.prediction_id, log.risk, strict=True)) == expected["logged"]
    assert log.outcome.tolist()[0] == "event"
    assert log.variables[0].keys() == {"a", "b", "gap", "noise", "ward"}
    assert riskops.withdraw("test").status == "withdrawn"


def test_alerts_keys_and_accounts_go_on_working(tmp_path, monkeypatch):
    expected = unpack(Path(__file__).with_name("0.1.0-operated.tar.xz"), tmp_path, monkeypatch)
    alerts = [alert.model_dump(mode="json") for alert in riskops.alerts()]
    assert {alert["status"] for alert in alerts} == {"open", "acknowledged"}
    for alert, stored in zip(alerts, expected["alerts"], strict=True):
        assert alert.items() >= stored.items()
    assert list_users() == {"reviewer": ["reviewer"]}
    body = {"rows": [{"id": "new", "a": 0.1, "b": 0.2, "noise": 0, "ward": "east"}]}
    with riskops.serve(free_port()) as serving:
        url = f"{serving.url}/models/test/predict"
        statuses = {name: post(url, body, key)[0] for name, key in expected["keys"].items()}
    assert statuses == {"valid": 200, "revoked": 401}
    assert [alert.id for alert in riskops.monitor("test").alerts] == [a["id"] for a in alerts]
    assert riskops.acknowledge(alerts[-1]["id"], "Seen").acknowledged_by == "reviewer"
    monkeypatch.setenv("MLFLOW_TRACKING_PASSWORD", "not-the-password")
    with pytest.raises(riskops.RefusedError):
        riskops.withdraw("test")


def test_a_store_moves_to_postgresql_whole(tmp_path, monkeypatch, log_uri):
    expected = unpack(Path(__file__).with_name("0.1.0-operated.tar.xz"), tmp_path, monkeypatch)
    log, alerts = PredictionLog(), riskops.alerts(resolved=True)
    before = log.read("test", 1)
    monkeypatch.setenv("RISKOPS_LOG_URI", log_uri)
    with pytest.raises(LogError, match="riskops move-log"):
        PredictionLog()
    assert riskops.move_log()["predictions"] >= len(before) > 0
    assert not riskops.move_log().get("predictions")
    with pytest.raises(LogError):  # A server that was left running must not write to the old file.
        log.check()
    assert PredictionLog().read("test", 1) == before
    assert riskops.alerts(resolved=True) == alerts
    assert KeyStore(settings()).valid().keys() == {digest(expected["keys"]["valid"].encode())}
    assert add_key("new")
    assert riskops.monitor("test").alerts[0].id == alerts[0].id
