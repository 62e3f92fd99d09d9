"""The bento, installed by its Dockerfile's own steps and served; and killed."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path

import psutil
from serving_support import KEY, approved, as_sent, stays, wait_until
from support import ROOT, post

from riskops.core.processes import LOOPBACK, free_port, running_server
from riskops.prediction_log import PredictionLog

UV = os.environ.get("UV") or shutil.which("uv")


def run(*command, **how):
    done = subprocess.run(command, capture_output=True, text=True, **how)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build_bento(folder):
    """As the manual says."""
    source = shutil.copytree(ROOT / "serving", folder / "serving")
    run(UV, "build", "--wheel", "--out-dir", source / "wheels", cwd=ROOT)
    path = os.pathsep.join([str(Path(UV).parent), os.environ["PATH"]])  # BentoML calls uv too.
    environment = os.environ | {"BENTOML_HOME": str(folder / "store"), "PATH": path}
    run(sys.executable, "-m", "bentoml", "build", cwd=source, env=environment)
    shutil.rmtree(source)
    return next((folder / "store/bentos/riskops").glob("*/bento.yaml")).parent


def replay_dockerfile(bento, image):
    """Run its COPY and install steps in order, in a folder. Gives the entry point and its setting.

    The system's packages are this machine's. So are the wheel's dependencies, to save minutes.
    """
    workdir, venv, ours = image / "bento", image / "venv", Path(sysconfig.get_path("purelib"))
    workdir.mkdir(parents=True)
    run(UV, "venv", "--python", sys.executable, venv)
    packages = next(venv.glob("lib/*/site-packages"))
    (packages / "dependencies.pth").write_text(str(ours))
    metadata = next(ours.glob("bentoml-*.dist-info"))
    shutil.copytree(metadata, packages / metadata.name)
    script = venv / "bin/bentoml"
    script.write_text(f'#!/bin/sh\nexec "{venv}/bin/python" -m bentoml "$@"')
    script.chmod(0o755)
    not_in_an_image = ("PYTHONPATH", "UV_PYTHON", "UV_PROJECT_ENVIRONMENT")
    environment = {n: value for n, value in os.environ.items() if n not in not_in_an_image} | {
        "BENTO_PATH": str(workdir),
        "BENTOML_HOME": str(image),
        "VIRTUAL_ENV": str(venv),
        "PATH": os.pathsep.join([str(venv / "bin"), str(Path(UV).parent), os.environ["PATH"]]),
    }
    dockerfile = (bento / "env/docker/Dockerfile").read_text().replace("\\\n", "")
    for verb, step in re.findall(r"^(COPY|RUN) (.*)", dockerfile, re.MULTILINE):
        if verb == "COPY":
            source, target = step.split()[-2:]
            shutil.copytree(bento / source, workdir / target, dirs_exist_ok=True)
        elif "$BENTO_PATH/env/python/requirements.txt" in step:
            run("sh", "-c", f"{step} --no-deps --offline", cwd=workdir, env=environment)
    where = run(venv / "bin/python", "-c", "import riskops; print(riskops)", env=environment)
    assert str(packages) in where
    return ["bash", str(workdir / "env/docker/entrypoint.sh")], environment


def test_the_image_serves_and_a_kill_loses_no_acknowledged_prediction(bundle, tmp_path):
    approved(bundle)
    entry_point, environment = replay_dockerfile(build_bento(tmp_path), tmp_path / "image")
    environment, port = environment | {"RISKOPS_API_KEY": KEY}, free_port()
    command = [*entry_point, "serve", "--host", LOOPBACK, "--port", str(port)]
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
