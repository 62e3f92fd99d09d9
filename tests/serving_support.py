"""Helpers for tests of serving."""

import os
from unittest import mock

import numpy as np
import pandas as pd
from support import patients, write_spec

import riskops
from riskops.cohort import build_dataset
from riskops.evidence.study import Study
from riskops.training import train_model
from riskops.workflows.seal import seal

SPEC = """
data: {table: rows.csv, id: stay, subject: patient, time: left}
variables: {product: a * b, dose: "CASE WHEN ward = 'x' THEN ward::INT ELSE 1 END"}
cohort: {include: {adult: age >= 18}}
features: [a, b, ward, product, dose, smoker]
baseline: {name: bedside score, points: round(noise)}
thresholds: {call: {top: 0.1}, discharge: {below: 0.05}}
subgroups: [ward]
validation: {outer: 2, inner: 2, trials: 1}
"""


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
        dataset = build_dataset(spec)
        return seal(Study.of(spec, dataset), {}, train_model(spec, dataset))


def table_bundle(folder, more=""):
    return sealed(write_spec(folder, SPEC + more, stays()))
