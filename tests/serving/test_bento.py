"""The bento, built and served as it would be deployed; and killed."""

import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException
from importlib.metadata import version

import psutil
from serving_support import KEY, approved, as_sent, stays, wait_until
from support import ROOT, post

from riskops.core.processes import LOOPBACK, free_port, running_server
from riskops.prediction_log import PredictionLog


def test_the_bento_serves_and_a_kill_loses_no_acknowledged_prediction(bundle, tmp_path):
    approved(bundle)
    folder, port = shutil.copytree(ROOT / "serving", tmp_path / "serving"), free_port()
    environment = os.environ | {"BENTOML_HOME": str(tmp_path / "bentos"), "RISKOPS_API_KEY": KEY}
    bentoml = [sys.executable, "-m", "bentoml"]
    built = subprocess.run([*bentoml, "build"], cwd=folder, env=environment, capture_output=True)
    assert built.returncode == 0, built.stderr.decode()
    assert f"riskops-{version('riskops')}-" in (folder / "bentofile.yaml").read_text()
    shutil.rmtree(folder)
    command = [*bentoml, "serve", "riskops:latest", "--host", LOOPBACK, "--port", str(port)]
    url, acknowledged = f"http://{LOOPBACK}:{port}/models/test/predict", {}

    def call(row):
        with suppress(OSError, HTTPException, json.JSONDecodeError):
            while True:
                (prediction,) = post(url, {"rows": [row]}, KEY)[1]["predictions"]
                acknowledged[prediction["prediction_id"]] = prediction["risk"]

    with (
        ThreadPoolExecutor(8) as pool,
        running_server("The bento", command, environment, LOOPBACK, port, "/readyz") as server,
    ):
        calls = [pool.submit(call, row) for row in as_sent(stays(8))]
        wait_until(lambda: len(acknowledged) > 300, 60)
        for process in [psutil.Process(server.pid), *psutil.Process(server.pid).children(True)]:
            process.send_signal(signal.SIGKILL)
        [each.result() for each in calls]
    log = PredictionLog().read("test", 1).to_pydict()
    assert acknowledged.items() <= set(zip(log["prediction_id"], log["risk"], strict=True))
