"""A version as an MLflow model: its signature, its environment and `mlflow models serve`."""

import os
import subprocess
import sys
import tarfile
import zipfile

import mlflow
import numpy as np
import pandas as pd
import pytest
from registry_support import variant
from serving_support import records_bundle
from support import ROOT, patients, post, settings, write_spec

import riskops
from riskops.cohort import builder_for
from riskops.core.processes import LOOPBACK, free_port, running_server
from riskops.registry.client import Registry
from riskops.registry.storage import Storage


def logged(bundle):
    return Storage(settings()).model_folder(Registry(settings()).register(bundle))


def test_a_frame_of_any_size_and_types_gets_riskops_own_risks(trained):
    model = mlflow.pyfunc.load_model(str(logged(trained)))
    assert set(model.metadata.signature.inputs.required_input_names()) == {
        "a",
        "b",
        "noise",
        "ward",
    }
    frame = patients(10_050).astype({"ward": "category", "b": "Float64"})
    frame = frame.assign(noise=frame.noise.round().astype(int)).iloc[::-1]
    assert model.predict(frame).tolist() == riskops.load("test/1").predict(frame).risk.tolist()
    with pytest.raises(mlflow.MlflowException, match=r"missing inputs \['a'\]"):
        model.predict(frame.drop(columns="a"))
    with pytest.raises(riskops.DataError, match="`a`"):
        model.predict(frame.head(3).assign(a="high"))


def test_a_model_that_0_1_0_logged_loads(tmp_path, home):
    with tarfile.open(ROOT / "tests/stored/0.1.0.tar.xz") as files:
        files.extractall(tmp_path, filter="data")
    loaded, frame = riskops.load("test"), patients(30)
    model = mlflow.pyfunc.load_model(str(Storage(settings()).model_folder(loaded.version)))
    frame = frame.drop(columns="y")
    assert model.predict(frame).tolist() == loaded.predict(frame).risk.tolist()


def test_horizons_are_columns_beside_the_risk(tmp_path):
    frame = patients().assign(days=lambda rows: 1 + np.arange(len(rows)) % 60)
    text = "outcome: {follow_up: {time: days, unit: d}, horizons: [7d]}\nfeatures: [a, b]"
    riskops.train(write_spec(tmp_path, text, frame))
    folder = Storage(settings()).model_folder(Registry(settings()).resolve("test/1"))
    found = mlflow.pyfunc.load_model(str(folder)).predict(frame)
    expected = riskops.load("test/1").predict(frame)[["risk", "risk_7d"]]
    pd.testing.assert_frame_equal(found, expected)


def test_versions_share_one_wheel(trained):
    first, second = (next(logged(variant(trained)).glob("wheels/*")) for _ in range(2))
    assert first.samefile(second)
    assert first.stat().st_size < 1_000_000
    assert "riskops/registry/policy.yaml" in zipfile.ZipFile(first).namelist()


def test_mlflow_serves_a_records_model_from_its_own_wheel(tmp_path):
    bundle = records_bundle(tmp_path)
    folder, site = logged(bundle), tmp_path / "site"
    wheel, *pins = (folder / "requirements.txt").read_text().splitlines()
    assert f"numpy=={np.__version__}" in pins
    assert not [pin for pin in pins if "riskops" in pin]
    install = ["pip", "install", "--offline", "--no-index", "--no-deps", "--target", site, wheel]
    subprocess.run(
        [ROOT / "scripts/uv", *install, "--python", sys.executable], cwd=folder, check=True
    )

    def patient(pressure):
        events = [
            {
                "code": "LOINC/8480-6",
                "time": "2024-02-20",
                "value": pressure,
                "domain": "measurement",
            },
            {"code": "ICD10CM/E11.9", "time": "2024-01-20", "domain": "condition"},
        ]
        traits = {"birth": "1950-01-01", "sex": "female", "observed_from": "2020-01-01"}
        return {"time": "2024-03-01T14:30", **traits, "events": events}

    rows = [patient(110), patient(190), patient(190) | {"events": []}]
    parsed = builder_for(bundle.model.plan, settings()).from_request(rows)
    expected = bundle.model.risk(parsed.rows).tolist()
    assert len(set(expected)) == 3
    with pytest.warns(UserWarning, match="rows have warnings"):
        assert (
            mlflow.pyfunc.load_model(str(folder)).predict(pd.DataFrame(rows)).tolist() == expected
        )

    port, programs = free_port(), os.path.dirname(sys.executable)
    command = f"-m mlflow models serve --env-manager local --host {LOOPBACK} --port {port} -m"
    path = {"PYTHONPATH": str(site), "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    command = [sys.executable, *command.split(), str(folder)]
    with running_server("MLflow", command, os.environ | path, LOOPBACK, port, "/ping"):
        for form in ("dataframe_records", "inputs"):
            reply = post(f"http://{LOOPBACK}:{port}/invocations", {form: rows})
            assert reply == (200, {"predictions": expected})
