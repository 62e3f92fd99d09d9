"""Seconds for each command as a whole process, and for Python calls, at two sizes of table."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import riskops

SPEC = """
name: timed
data: {table: rows.csv, id: id, subject: patient}
variables: {ratio: x0 / (1 + abs(x1))}
outcome: {event: y, window: 30d}
features: ["x*", ratio, code]
algorithm: linear
baseline: {name: one variable, points: x0}
thresholds: {high: {top: 0.1}}
subgroups: [sex]
"""
COMMANDS = [
    "--help",
    "check spec.yaml",
    "init rows.csv",
    "plan spec.yaml",
    "extract spec.yaml --out cohort.parquet",
    "train spec.yaml",
    "approve timed/1",
    "models",
    "audit",
    "predict timed new.csv --out risks.csv",
    "validate timed new.csv",
    "evaluate new.csv --risk risk --outcome y",
    "calc ckd_epi_2021 new.csv --out scored.csv",
    "monitor timed --data new.csv",
]


def table(rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 30)).round(2)).add_prefix("x")
    risk = expit(frame.x0 + frame.x1 / 2 - 2.5)
    return frame.assign(
        id=np.arange(rows) + seed * rows,
        patient=rng.integers(rows, size=rows) + seed * rows,
        code=np.char.add("C", rng.zipf(1.5, rows).clip(max=200).astype(str)),
        sex=rng.choice(["female", "male"], rows),
        age_years=rng.integers(20, 90, rows),
        creatinine_mg_dl=rng.lognormal(0, 0.3, rows).round(2),
        risk=risk,
        y=(rng.random(rows) < risk).astype(int),
    )


def timings(rows):
    """Yields each name, with its seconds."""
    Path("spec.yaml").write_text(SPEC)
    table(rows, 0).to_csv("rows.csv", index=False)
    frame = table(rows, 1)
    frame.to_csv("new.csv", index=False)
    for command in COMMANDS:
        user = {"RISKOPS_USER": "reviewer" if command.startswith("approve") else "author"}
        words, start = [sys.executable, "-m", "riskops", *command.split()], time.perf_counter()
        result = subprocess.run(words, env=os.environ | user, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        yield command.split()[0], time.perf_counter() - start
    model = riskops.load("timed")
    calls = {
        "load(...).predict(frame)": lambda: model.predict(frame),
        "evaluate(frame)": lambda: riskops.evaluate(frame, risk="risk", outcome="y"),
    }
    for name, call in calls.items():
        call()  # Imports are in the commands' times.
        start = time.perf_counter()
        call()
        yield name, time.perf_counter() - start


seconds = {}
for rows in (20_000, 20_000, 200_000):  # The first round only warms the caches.
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["RISKOPS_HOME"] = folder + "/home"
        seconds[rows] = dict(timings(rows))
print(pd.DataFrame(seconds).round(2))
