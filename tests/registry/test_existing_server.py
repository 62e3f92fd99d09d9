"""`riskops registry` in the place of a stock MLflow server, whose artifacts must stay in view."""

import json
import os
import shutil
import socket
import sys
from contextlib import contextmanager
from pathlib import Path

import boto3
import mlflow
import pytest
import requests
from registry_support import password_of, signed_in
from support import patients, settings

import riskops
from riskops.core.processes import LOOPBACK, free_port, running_server
from riskops.registry.client import Registry
from riskops.registry.launch import registry_server
from riskops.registry.mlflow.artifacts import artifacts_destination
from riskops.registry.storage import Storage
from riskops.workflows.users import add_user


@pytest.fixture
def bucket(tmp_path, monkeypatch):
    """On a real S3 server, SeaweedFS. The environment holds its address and credentials."""
    if not shutil.which("weed"):
        pytest.skip("SeaweedFS is not installed; scripts/test installs it")
    keys = {"accessKey": "test", "secretKey": "secret-of-test"}
    identity = {
        "name": "test",
        "credentials": [keys],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (folder := tmp_path / "s3").mkdir()
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [
        f"{part}.port{x}" for part in ("s3", "master", "volume", "filer") for x in ("", ".grpc")
    ]
    listeners = [socket.create_server((LOOPBACK, 0)) for _ in names]  # So that no two are the same.
    ports = {name: each.getsockname()[1] for name, each in zip(names, listeners, strict=True)}
    for each in listeners:
        each.close()
    command = f"weed -logtostderr=false -logdir={folder} server -dir={folder} -ip={LOOPBACK}"
    command += f" -ip.bind={LOOPBACK} -s3 -s3.ip.bind={LOOPBACK} -s3.config={folder}/s3.json"
    command += " -s3.port.iceberg=0 -master.telemetry=false -master.volumeSizeLimitMB=8"
    command += " -volume.preStopSeconds=0 -master.raftHashicorp"
    command = [*command.split(), *(f"-{name}={port}" for name, port in ports.items())]
    endpoint = f"http://{LOOPBACK}:{ports['s3.port']}"
    for name, value in {
        "AWS_ACCESS_KEY_ID": keys["accessKey"],
        "AWS_SECRET_ACCESS_KEY": keys["secretKey"],
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ENDPOINT_URL": endpoint,
        "MLFLOW_S3_ENDPOINT_URL": endpoint,
    }.items():
        monkeypatch.setenv(name, value)
    with running_server("S3", command, os.environ, LOOPBACK, ports["s3.port"], "/status") as weed:
        s3 = boto3.client("s3", endpoint_url=endpoint)
        s3.create_bucket(Bucket="mlflow")
        yield s3
        weed.kill()


@contextmanager
def stock_server(database, *options):
    port = free_port()
    command = f"-m mlflow server --workers 1 --host {LOOPBACK} --port {port} --backend-store-uri"
    command = [sys.executable, *command.split(), database, *options]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with running_server("MLflow", command, environment, LOOPBACK, port, "/health"):
        yield mlflow.MlflowClient(f"http://{LOOPBACK}:{port}")


@pytest.mark.slow
def test_artifacts_in_s3_stay_visible_beside_the_sealed_files(
    bucket, trained, tmp_path, monkeypatch
):
    database = f"sqlite:///{tmp_path}/existing.db"
    with stock_server(database, "--artifacts-destination", "s3://mlflow/team") as client:
        earlier = client.create_run(client.create_experiment("earlier")).info
        client.log_text(earlier.run_id, "from before", "notes/a.txt")

    monkeypatch.setenv("RISKOPS_DATABASE_URI", database)
    monkeypatch.setenv("MLFLOW_ARTIFACTS_DESTINATION", "s3://mlflow/team")
    add_user("author", ["engineer"], password_of("author"))
    url, account = f"http://{LOOPBACK}:{(port := free_port())}", ("author", password_of("author"))
    with registry_server(LOOPBACK, port, settings()), signed_in("author", url):
        version, client = Registry(settings()).register(trained), mlflow.MlflowClient(url, url)

        def shown(run, path):  # As the UI reads a file.
            query = {"run_uuid": run, "path": path}
            return requests.get(f"{url}/get-artifact", query, auth=account).content

        assert shown(earlier.run_id, "notes/a.txt") == b"from before"
        assert shown(version.run, "model/riskops/report.html") == trained.files["report.html"]
        file = mlflow.artifacts.download_artifacts(f"{earlier.artifact_uri}/notes/a.txt")
        assert Path(file).read_text() == "from before"
        later = client.create_run(client.create_experiment("later")).info
        client.log_text(later.run_id, "new", "b.txt")
        stored = [each["Key"] for each in bucket.list_objects_v2(Bucket="mlflow")["Contents"]]
        assert f"team/{later.experiment_id}/{later.run_id}/artifacts/b.txt" in stored

        model, rows = mlflow.pyfunc.load_model("models:/test/1"), patients(20)
        assert model.predict(rows).tolist() == riskops.load("test/1").predict(rows).risk.tolist()
        sealed = f"riskops/test/{version.run}/artifacts/model/MLmodel"
        link = f"{url}/api/2.0/mlflow-artifacts/artifacts"
        assert requests.get(f"{link}/{sealed}", auth=account).status_code == 200
        assert requests.get(f"{link}/{sealed}").status_code == 401
        outside = requests.get(f"{link}/riskops/%252e%252e/%252e%252e/existing.db", auth=account)
        assert outside.status_code == 400


def test_mlflows_default_folder_is_found_and_a_lost_one_reported(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    storage = Storage(settings())
    assert artifacts_destination(storage) == storage.artifacts.as_uri()
    client = mlflow.MlflowClient(storage.database.uri)
    run = client.create_run(client.create_experiment("earlier", "mlflow-artifacts:/1")).info
    assert not caplog.messages
    artifacts_destination(storage)
    assert "MLFLOW_ARTIFACTS_DESTINATION" in caplog.text
    (tmp_path / f"mlartifacts/1/{run.run_id}/artifacts").mkdir(parents=True)
    assert artifacts_destination(storage) == (tmp_path / "mlartifacts").as_uri()
