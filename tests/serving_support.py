"""Helpers for tests of serving."""

import json
import os
import time
from unittest import mock

import numpy as np
import pandas as pd
from registry_support import acting, variant
from support import patients, settings, write_spec

import riskops
from riskops.cohort import build_dataset
from riskops.evidence.study import Study
from riskops.registry.client import Registry
from riskops.training import train_model
from riskops.workflows.seal import seal

SPEC = """
data: {table: rows.csv, id: stay, subject: patient, time: left}
variables: {product: a * b, dose: "CASE WHEN ward = 'x' THEN ward::INT ELSE 1 END"}
cohort: {include: {adult: age >= 18}}
baseline: {name: bedside score, points: round(noise)}
thresholds: {call: {top: 0.1}, discharge: {below: 0.05}}
subgroups: [ward]
validation: {outer: 2, inner: 2, trials: 1}
"""
RECORDS_SPEC = """
name: records
data: {meds: records, observed_until: 2025-12-31}
concepts:
  stay: [Visit/IP]
  diabetes: [ICD10CM/E11*]
  systolic: [LOINC/8480-6]
variables:
  diabetic: {any: diabetes, within: 2y}
  stays: {count: stay, within: [90d, 1y]}
  pressure: {last: systolic, within: 1y}
  high: pressure > 140
  dx: {any: condition, within: 1y, by_code: 10}
cohort: {index: {event: stay, pick: every}}
outcome: {event: stay, window: 1y, incomplete_follow_up: negative}
features: [age, sex, diabetic, "stays_*", pressure, high, "dx_*"]
algorithm: linear
thresholds: {call: {top: 0.2}}
validation: {outer: 2, inner: 2, trials: 1}
"""
KEY = "a-key-for-these-tests"


def stays(rows=1500):
    number = np.arange(rows)
    left = pd.Timestamp("2024-01-01 10:00") + pd.to_timedelta(number % 30, "D")
    return patients(rows).assign(
        stay=number,
        patient=[f"{i // 2:05}" for i in number],
        left=left.strftime("%Y-%m-%dT%H:%M:%S"),
        age=10 + number % 80,
        smoker=np.where(number % 3, "No", "Yes"),
    )


def sealed(spec_file):
    with mock.patch.dict(os.environ, RISKOPS_HOME=str(spec_file.parent / "home")):
        spec = riskops.check(spec_file)
        dataset = build_dataset(spec, settings())
        return seal(Study.of(spec, dataset, settings()), {}, train_model(spec, dataset))


def table_bundle(folder, more="", features="[a, b, ward, product, dose, smoker]"):
    return sealed(write_spec(folder, f"{SPEC}features: {features}\n{more}", stays()))


def records_bundle(folder):
    riskops.synth(folder / "records", 1500, form="meds")
    (folder / "spec.yaml").write_text(RECORDS_SPEC)
    return sealed(folder / "spec.yaml")


def approved(bundle, **spec):
    """Register a variant of the bundle, with these keys in its spec, and make it the champion."""
    settings().home.mkdir(exist_ok=True, mode=0o700)
    (settings().home / "policy.yaml").write_text("{gates: null, refuse: []}")
    with acting("author"):
        version = Registry(settings()).register(variant(bundle, **spec))
    with acting("reviewer"):
        riskops.approve(str(version))
    return version


def wait_until(condition, seconds=5):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def as_sent(frame):
    return json.loads(frame.drop(columns="y").to_json(orient="records"))


def challenging(bundle, **spec):
    with acting("author"):
        version = Registry(settings()).register(variant(bundle, **spec))
    with acting("reviewer"):
        return riskops.challenge(str(version))
