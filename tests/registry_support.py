"""Helpers for tests of the registry."""

import json
import os
import uuid
from unittest import mock

from support import patients, settings, write_spec

import riskops
from riskops.artifact.bundle import Bundle
from riskops.cohort import build_dataset
from riskops.evidence.study import Study
from riskops.training import train_model
from riskops.workflows.seal import seal

SPEC = """
baseline: {name: bedside score, points: round(a)}
thresholds: {follow_up_call: {top: 0.1}}
gates: {beats the baseline: difference.auroc.lower > 0}
"""
IMPOSSIBLE = {"near perfect": "model.auroc.lower > 0.99"}


def bundle_of(folder, text=SPEC):
    with mock.patch.dict(os.environ, RISKOPS_HOME=str(folder / "home")):
        spec = riskops.check(write_spec(folder, text, patients()))
        dataset = build_dataset(spec, settings())
        return seal(Study.of(spec, dataset, settings()), {}, train_model(spec, dataset))


def variant(bundle, record=(), model=(), **spec):
    """A bundle with a digest of its own, and other keys in its spec, record or model figures."""
    files = {
        name: json.loads(bundle.files[f"{name}.json"]) for name in ("spec", "record", "evidence")
    }
    files["spec"].update(spec)
    files["record"].update(record)
    files["evidence"]["model"].update(model)
    changed = {f"{name}.json": json.dumps(content).encode() for name, content in files.items()}
    return Bundle.sealed(bundle.files | changed | {"salt.txt": uuid.uuid4().hex.encode()})


def acting(user):
    return mock.patch.dict(os.environ, RISKOPS_USER=user)


def password_of(user):
    return f"password-of-{user}"


def signed_in(user, url=None):
    variables = {"USERNAME": user, "PASSWORD": password_of(user)} | ({"URI": url} if url else {})
    return mock.patch.dict(os.environ, {f"MLFLOW_TRACKING_{k}": v for k, v in variables.items()})


def sealed_file(home, version, name="model.json"):
    return home / f"artifacts/riskops/{version.name}/{version.run}/artifacts/model/riskops/{name}"
