import json
import subprocess
import sys
import time
from contextlib import ExitStack

import distributed
import numpy as np
import pytest
from support import patients, run, settings, write_spec

import riskops
from riskops.artifact.documents import model_files
from riskops.cohort import build_dataset
from riskops.core.processes import LOOPBACK, free_port
from riskops.training import train_model, workers

LONG = "algorithm: lightgbm\nvalidation: {outer: 7, trials: 4}"


def assert_same(one, other):
    np.testing.assert_array_equal(one.outer.risk, other.outer.risk)
    assert model_files(one.model) == model_files(other.model)


def test_a_killed_run_resumes_from_its_finished_folds(tmp_path, home):
    spec = write_spec(tmp_path, LONG, patients())
    with subprocess.Popen([sys.executable, "-m", "riskops", "train", spec]) as process:
        while not list(home.glob("private/checkpoints/[!.]*")):
            assert process.poll() is None
            time.sleep(0.02)
        process.kill()
    stages = []
    resumed = riskops.train(spec, progress=lambda stage, *_: stages.append(stage))
    assert any(stage.startswith("Resuming") for stage in stages)
    assert resumed.version == 1
    assert not list(home.glob("private/checkpoints/*"))
    assert resumed.evidence == riskops.train(spec).evidence


def test_results_do_not_depend_on_the_cores(tmp_path, monkeypatch):
    text = (
        "algorithm: [lightgbm, linear, xgboost, random_forest]\nvalidation: {outer: 2, trials: 1}"
    )
    spec = riskops.check(write_spec(tmp_path, text, patients()))
    results = []
    for cores in (1, 6):
        monkeypatch.setattr(workers, "cpu_count", lambda cores=cores: cores)
        results.append(train_model(spec, build_dataset(spec, settings())))
    assert_same(*results)


@pytest.mark.slow
def test_a_cluster_gives_the_same_result_though_it_loses_a_worker(tmp_path):
    spec = riskops.check(write_spec(tmp_path, LONG, patients()))
    dataset, port = build_dataset(spec, settings()), free_port()
    address, common = f"tcp://{LOOPBACK}:{port}", ["--host", LOOPBACK, "--no-dashboard"]
    common += ["--dashboard-address", f"{LOOPBACK}:0"]
    commands = [["dask_scheduler", "--port", str(port)]]
    commands += [["dask_worker", address, "--nthreads", "1", "--no-nanny"]] * 2
    with ExitStack() as stack:
        for name, *arguments in commands:
            command = [sys.executable, "-m", f"distributed.cli.{name}", *arguments, *common]
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path))
            stack.callback(process.kill)
        with distributed.Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        remote = train_model(spec, dataset, lambda _, done, __: done and process.kill(), address)
        assert process.poll() is not None
    assert_same(remote, train_model(spec, dataset))


def test_one_failed_spec_does_not_stop_the_rest(tmp_path):
    good = write_spec(tmp_path, "", patients(300))
    (tmp_path / "bad.yaml").write_text("extends: spec.yaml\nfeatures: [absent]")
    result = run("train", tmp_path / "bad.yaml", good, "--json")
    assert result.returncode == 1
    bad, trained = json.loads(result.stdout)["specs"]
    assert "absent" in bad["error"]
    assert trained["version"] == 1
