"""What a release stored opens whole in this one. Never rewrite an archive to make this pass."""

import json
import tarfile
from pathlib import Path

import pytest

import riskops
from riskops.serving.log import PredictionLog

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.name)
def test_models_ledger_and_log_open(archive, tmp_path, monkeypatch):
    with tarfile.open(archive) as files:
        files.extractall(tmp_path, filter="data")
    expected = json.loads((tmp_path / "expected.json").read_text())
    for model, (data, risks) in expected["risks"].items():
        loaded = riskops.load(model)
        assert loaded.predict(tmp_path / data).risk.tolist() == pytest.approx(risks, abs=1e-9)
        bundle = loaded.bundle
        assert bundle.spec.name and bundle.evidence.model and bundle.profile and bundle.record
    assert not riskops.audit(contains=expected["head"]).faults
    assert riskops.load("test").version.number == 1
    log = PredictionLog().read("test", 1).to_pandas()
    assert dict(zip(log.prediction_id, log.risk, strict=True)) == expected["logged"]
    assert log.outcome.tolist()[0] == "event"
    assert log.variables[0].keys() == {"a", "b", "gap", "noise", "ward"}
    monkeypatch.setenv("RISKOPS_USER", "reviewer")
    assert riskops.withdraw("test").status == "withdrawn"
