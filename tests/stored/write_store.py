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

import pandas as pd
from support import patients, post, write_spec

import riskops
from riskops.core.processes import free_port
from riskops.workflows.keys import add_key, revoke_key
from riskops.workflows.users import add_user

LEARNERS = ["linear", "lightgbm", "xgboost", "random_forest", "gradient_boosting", "mlp"]
PASSWORD = "a-password-for-this-store"
RECORDS = """
name: NAME
data: DATA
concepts:
  stay: [Visit/IP]
  creatinine: {codes: [LOINC/2160-0], plausible: [0.1, 30]}
  drugs: {members: {any: {domain: drug}, other: ["RxNorm/1*"]}}
variables:
  creatinine: {last: creatinine, within: 1y}
  taking: {active: drugs}
  days: {days: stay, within: 1y}
  dx: {any: condition, within: 1y, by_code: 5}
cohort: {index: {event: stay, at: end, pick: every}, include: {adult: age >= 18}}
outcome: {type: time_to_event, event: stay, window: 1y}
features: [age, sex, creatinine, days, "taking_*", "dx_*"]
algorithm: linear
validation: {outer: 2, inner: 2, trials: 1}
"""
SOURCES = {
    "omop": "{omop: omop}",
    "meds": "{meds: meds, observed_until: 2025-12-31}",
    "exports": """
  observed_until: 2025-12-31
  patients: {table: exports/people.csv, subject: subject_id, birth: time}
  events:
    - {table: exports/visit.csv, subject: subject_id, time: time, end: '"end"', code: code,
       domain: visit}
    - {table: exports/drug.csv, subject: subject_id, time: time, end: '"end"', code: code,
       domain: drug}
    - {table: exports/condition.csv, subject: subject_id, time: time, code: code,
       domain: condition}
    - {table: exports/measurement.csv, subject: subject_id, time: time, code: code,
       value: numeric_value}
""",
}


def write_records(folder, prefix, size, seed):
    """The same patients as OMOP, MEDS and raw exports."""
    for form in ("omop", "meds"):
        riskops.synth(folder / f"{prefix}{form}", size, form=form, seed=seed)
    events = pd.read_parquet(folder / f"{prefix}meds/data")
    exports = folder / f"{prefix}exports"
    exports.mkdir()
    events[events.code == "MEDS_BIRTH"].to_csv(exports / "people.csv", index=False)
    for domain in ("visit", "drug", "condition", "measurement"):
        chosen = events[events.table.str.startswith(domain, na=False)]
        chosen.to_csv(exports / f"{domain}.csv", index=False)


def train_models(folder, rows):
    """Gives, for each version, the data on which its risks are kept."""
    patients(400, seed=2).rename_axis("id").to_csv(folder / "site.csv")
    for name in LEARNERS:
        rounds = {"linear": "", "mlp": "epochs: 5"}.get(name, "n_estimators: 5")
        text = f"""
            data: {{id: id, missing: ["?"]}}
            algorithm: {{name: {name}, params: {{{rounds}}}}}
            preprocessing: {{impute: {"iterative" if name in ("linear", "mlp") else "auto"}}}
            variables: {{gap: a - b}}
            cohort: {{exclude: {{extreme: a > 2.2}}}}
            baseline: {{name: one variable, points: a}}
            thresholds: {{high: 0.3}}
            subgroups: [ward]
            validation: {{external: {{elsewhere: {{table: site.csv}}}}}}
            """
        riskops.train(write_spec(folder, text, rows))
    rows.head(20).to_csv(folder / "few.csv", index=False)
    write_records(folder, "", 400, 0)
    write_records(folder, "few-", 8, 1)
    for name, data in SOURCES.items():
        (folder / "records.yaml").write_text(RECORDS.replace("NAME", name).replace("DATA", data))
        riskops.train(folder / "records.yaml")
    tables = {f"test/{i}": "few.csv" for i in range(1, len(LEARNERS) + 1)}
    return tables | {f"{name}/1": f"few-{name}" for name in SOURCES}


def write(folder):
    os.environ.update(RISKOPS_HOME=str(folder / "home"), RISKOPS_USER="author")
    rows = patients(600).rename_axis("id").reset_index()
    inputs = train_models(folder, rows)
    add_user("reviewer", ["reviewer"], PASSWORD)
    os.environ.update(MLFLOW_TRACKING_USERNAME="reviewer", MLFLOW_TRACKING_PASSWORD=PASSWORD)
    riskops.approve("test/1", "Sound")
    riskops.reject("test/2", "Too few trees")
    keys = {"valid": add_key("ward-app", ["test"]), "revoked": add_key("old-app")}
    revoke_key("old-app")
    shifted = rows.assign(a=rows.a / 2 + 1, noise=rows.noise + 3).drop(columns="y")
    with riskops.serve(free_port()) as serving:
        url, key = f"{serving.url}/models/test", keys["valid"]
        _, reply = post(
            f"{url}/predict", {"rows": json.loads(shifted.to_json(orient="records"))}, key
        )
        status, _ = post(f"{url}/outcomes", {"outcomes": [{"id": 0, "outcome": "event"}]}, key)
        assert status == 200
    riskops.acknowledge(riskops.monitor("test").alerts[0].id, "The feed is being mended")
    expected = {
        "risks": {
            model: [data, riskops.load(model).predict(folder / data).risk.tolist()]
            for model, data in inputs.items()
        },
        "head": riskops.audit().head,
        "logged": {p["prediction_id"]: p["risk"] for p in reply["predictions"]},
        "alerts": [alert.model_dump(mode="json") for alert in riskops.alerts()],
        "keys": keys,
        "account": ["reviewer", PASSWORD],
    }
    (folder / "expected.json").write_text(json.dumps(expected))


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


with tempfile.TemporaryDirectory() as name:
    write(Path(name))
    kept = [
        "expected.json",
        "few*",
        "home/mlflow.db*",
        "home/artifacts",
        "home/private/*.db*",
        "home/private/monitoring/alerts.db",
        "home/private/monitoring/workspace",
        "home/private/secrets/keys.db",
    ]
    with tarfile.open(sys.argv[1], "w:xz") as archive:
        for path in (path for pattern in kept for path in Path(name).glob(pattern)):
            archive.add(path, path.relative_to(name), filter=anonymous)
