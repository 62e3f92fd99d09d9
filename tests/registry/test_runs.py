"""What a training leaves in MLflow, as its own client and its webhooks see it."""

import json
import queue
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import mlflow
import pytest
from registry_support import acting, variant
from support import patients, run, settings, write_spec

import riskops
from riskops.registry.client import Registry
from riskops.registry.mlflow import sync
from riskops.registry.service import RegistryService
from riskops.registry.state import User
from riskops.registry.storage import Storage


@pytest.fixture
def client():
    uri = Storage(settings()).database.uri
    return lambda: mlflow.MlflowClient(uri, uri)


def runs_of(client):
    found = client().search_runs([client().get_experiment_by_name("test").experiment_id])
    return {each.info.run_name: each for each in found}


def test_runs_have_their_durations_names_and_chosen_trials(tmp_path, client):
    spec, before = write_spec(tmp_path, "validation: {trials: 5}", patients(600)), time.time()
    riskops.train(spec)
    after, runs, record = time.time(), runs_of(client), riskops.load("test/1").bundle.record
    parent = runs["test/1"].info
    assert before * 1000 <= parent.start_time < parent.end_time <= after * 1000
    assert len(runs) == 4
    assert {each.info.status for each in runs.values()} == {"FINISHED"}
    assert any(fold.best != fold.trials[-1] for fold in record.folds)
    for fold in record.folds:
        info, metrics = runs[fold.name].info, runs[fold.name].data.metrics
        assert parent.start_time < info.start_time < info.end_time < parent.end_time
        assert metrics["trial.log_loss"] == fold.best.score
        assert metrics["held_out.log_loss"] == fold.held_out_score
    assert client().get_experiment("0").artifact_location == "mlflow-artifacts:/0"


def test_a_failed_training_leaves_a_failed_run_and_none_of_its_error(tmp_path, home, client):
    def fail(stage, done, total):
        if stage == "Searching":
            raise errors.pop()

    errors = [KeyboardInterrupt(), ValueError("Jane Doe")]
    spec = write_spec(tmp_path, rows=patients(400))
    for kind, status in ((ValueError, "FAILED"), (KeyboardInterrupt, "KILLED")):
        with pytest.raises(kind):
            riskops.train(spec, progress=fail)
        [newest] = client().search_runs(["1"], max_results=1)
        assert (newest.info.status, newest.info.user_id) == (status, "author")
    assert not any(b"Jane" in file.read_bytes() for file in home.rglob("*") if file.is_file())
    assert riskops.train(spec).version == 1


def test_the_command_leaves_its_runs_through_its_worker(tmp_path, client):
    spec = write_spec(tmp_path, rows=patients(400).assign(y=0))
    assert run("train", spec).returncode == 1
    assert run("train", write_spec(tmp_path, rows=patients(400))).returncode == 0
    runs = runs_of(client)
    assert (runs["test"].info.status, runs["test/1"].info.status) == ("FAILED", "FINISHED")
    assert len(runs) == 5


def test_a_first_version_cut_short_does_not_hold_its_name(trained, client, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(sync, "sync_version", lambda *_: 1 / 0)
        with Registry(settings()).start_run("test") as started:
            started.register(trained, {})
    assert runs_of(client)["test/1"].info.status == "FAILED"
    assert (Registry(settings()).standings(), riskops.audit().faults) == ({}, [])
    assert Registry(settings()).register(trained).number == 2
    assert not riskops.audit().faults


def test_a_number_in_the_ledger_is_never_given_again(trained, client):
    Registry(settings()).register(trained)
    client().delete_registered_model("test")
    assert Registry(settings()).register(variant(trained)).number == 2
    assert riskops.audit().faults == ["test/1 is in the ledger only."]


def test_only_ones_own_unfinished_run_can_be_ended(trained, client):
    author, other = (
        RegistryService(Storage(settings()), lambda name=name: User(name, False))
        for name in ("author", "other")
    )
    registered, started = author.register(trained.files), author.start_run("test", time.time())
    for refused in (
        lambda: author.fail_run(registered.run, False),
        lambda: author.register(trained.files, registered.run),
        lambda: other.fail_run(started, False),
        lambda: other.register(trained.files, started),
        lambda: author.register(variant(trained, name="second").files, started),
    ):
        with pytest.raises(riskops.RefusedError, match="not an unfinished training"):
            refused()
    assert client().get_run(registered.run).info.status == "FINISHED"


def test_reading_and_deciding_do_not_import_mlflow(trained):
    Registry(settings()).register(trained)
    script = "import riskops as r, sys; r.approve('test/1'); r.audit(); r.models(); r.load('test')"
    with acting("reviewer"):
        command = [sys.executable, "-c", f"{script}; assert 'mlflow' not in sys.modules"]
        subprocess.run(command, check=True)


def test_webhooks_fire_for_versions_and_decisions(trained, client, monkeypatch):
    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            received.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    def next_events(count):
        bodies = [received.get(timeout=20) for _ in range(count)]
        return {f"{body['entity']}.{body['action']}": body["data"] for body in bodies}

    monkeypatch.setenv("MLFLOW_WEBHOOK_ALLOWED_SCHEMES", "http")
    monkeypatch.setenv("MLFLOW_WEBHOOK_ALLOW_PRIVATE_IPS", "true")
    received, server = queue.Queue(), HTTPServer(("127.0.0.1", 0), Receiver)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    events = ["registered_model.created", "model_version.created", "model_version_tag.set"]
    events += ["model_version_alias.created", "model_version_alias.deleted"]
    client().create_webhook("hook", f"http://127.0.0.1:{server.server_port}", events)
    with server:
        version = Registry(settings()).register(trained)
        assert next_events(2)["model_version.created"]["run_id"] == version.run
        with pytest.raises(riskops.RefusedError):
            riskops.approve("test/1")
        assert run("approve", "test/1", RISKOPS_USER="reviewer").returncode == 0
        this = {"name": "test", "version": "1"}
        assert next_events(2) == {
            "model_version_alias.created": this | {"alias": "champion"},
            "model_version_tag.set": this | {"key": "riskops.status", "value": "approved"},
        }
        riskops.withdraw("test")
        assert next_events(2)["model_version_alias.deleted"]["alias"] == "champion"
        server.shutdown()
    assert received.empty()
