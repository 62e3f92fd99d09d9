"""Writes a small store, of made-up patients, that every later release must open.

Run it when a release changes a stored format, and keep the earlier archives:

    python tests/stored/write_store.py tests/stored/RELEASE.tar.xz
"""

import json
import os
import sys
import tarfile
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from support import patients, post, write_spec

import riskops
from riskops.core.processes import free_port

LEARNERS = ["lightgbm", "xgboost", "random_forest", "gradient_boosting", "mlp"]
RECORDS = """
name: records
data: {omop: cdm}
concepts: {stay: [Visit/IP], creatinine: [LOINC/2160-0]}
variables:
  creatinine: {last: creatinine, within: 1y}
  dx: {any: condition, within: 1y, by_code: 5}
cohort: {index: {event: stay, at: end, pick: every}}
outcome: {type: time_to_event, event: stay, window: 1y}
features: [age, sex, creatinine, "dx_*"]
algorithm: linear
validation: {outer: 2, inner: 2, trials: 1}
"""


def write(folder):
    os.environ.update(RISKOPS_HOME=str(folder / "home"), RISKOPS_USER="author")
    rows = patients(600).rename_axis("id").reset_index()
    for name in ["linear", *LEARNERS]:
        rounds = {"linear": "", "mlp": "epochs: 5"}.get(name, "n_estimators: 5")
        text = f"""
            data: {{id: id}}
            algorithm: {{name: {name}, params: {{{rounds}}}}}
            variables: {{gap: a - b}}
            baseline: {{name: one variable, points: a}}
            thresholds: {{high: 0.3}}
            subgroups: [ward]
            """
        riskops.train(write_spec(folder, text, rows))
    riskops.synth(folder / "cdm", 400)
    riskops.synth(folder / "few", 8, seed=1)
    (folder / "records.yaml").write_text(RECORDS)
    riskops.train(folder / "records.yaml")
    os.environ["RISKOPS_USER"] = "reviewer"
    riskops.approve("test/1", "Sound")
    riskops.reject("test/2", "Too few trees")
    sent = json.loads(rows.head(20).drop(columns="y").to_json(orient="records"))
    with riskops.serve(free_port(), key="a-key-for-this-store") as serving:
        url, key = f"{serving.url}/models/test", "a-key-for-this-store"
        _, reply = post(f"{url}/predict", {"rows": sent}, key)
        status, _ = post(f"{url}/outcomes", {"outcomes": [{"id": 0, "outcome": "event"}]}, key)
        assert status == 200
    rows.head(20).to_csv(folder / "few.csv", index=False)
    inputs = {f"test/{i}": "few.csv" for i in range(1, 7)} | {"records/1": "few"}
    expected = {
        "risks": {
            model: [data, riskops.load(model).predict(folder / data).risk.tolist()]
            for model, data in inputs.items()
        },
        "head": riskops.audit().head,
        "logged": {p["prediction_id"]: p["risk"] for p in reply["predictions"]},
    }
    (folder / "expected.json").write_text(json.dumps(expected))


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


with tempfile.TemporaryDirectory() as name:
    write(Path(name))
    kept = [
        "expected.json",
        "few.csv",
        "few",
        "home/mlflow.db*",
        "home/artifacts",
        "home/private/*.db*",
    ]
    with tarfile.open(sys.argv[1], "w:xz") as archive:
        for path in (path for pattern in kept for path in Path(name).glob(pattern)):
            archive.add(path, path.relative_to(name), filter=anonymous)
