"""Helpers that tests of several packages share."""

import json
import os
import runpy
import subprocess
import sys
import textwrap
import urllib.error
import urllib.request
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy.special import expit

from riskops import Settings

ROOT = Path(__file__).parent.parent

BASE_SPEC = """
name: test
data: {table: rows.csv}
outcome: {event: y = 1, window: 30d}
features: ["*"]
algorithm: linear
validation: {outer: 3, inner: 2, trials: 2}
"""


def settings():
    """Those of the store that the environment names just now."""
    return Settings.from_environment()


def write_spec(folder, text="", rows=None):
    """A spec that extends BASE_SPEC. `rows` is the table, as CSV text or a data frame."""
    (folder / "base.yaml").write_text(BASE_SPEC)
    (folder / "spec.yaml").write_text("extends: base.yaml\n" + textwrap.dedent(text).lstrip("\n"))
    if isinstance(rows, pd.DataFrame):
        rows.to_csv(folder / "rows.csv", index=False)
    elif rows is not None:
        (folder / "rows.csv").write_text(textwrap.dedent(rows).lstrip("\n"))
    return folder / "spec.yaml"


def patients(rows=1500, seed=0):
    """A table in which `a`, `b` and `ward` tell the outcome `y`, and `noise` does not."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)).round(3), columns=["a", "b", "noise"])
    frame["ward"] = rng.choice(["east", "west", "No"], rows)
    risk = expit(-1.6 + frame.a + 0.6 * frame.b + 0.7 * (frame.ward == "west"))
    frame["y"] = (rng.random(rows) < risk).astype(int)
    frame.loc[rng.random(rows) < 0.05, "b"] = np.nan
    return frame


def run(*arguments, **environment):
    """The command line, as a process of its own."""
    command = [sys.executable, "-m", "riskops", *map(str, arguments)]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def post(url, body, key=None):
    """The status and the JSON reply."""
    headers = {"Content-Type": "application/json"}
    headers |= {"Authorization": f"Bearer {key}"} if key else {}
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    try:
        with urllib.request.urlopen(request, timeout=60) as response:
            return response.status, json.load(response)
    except urllib.error.HTTPError as error:
        return error.code, json.load(error)


def benchmark(name):
    """A script in benchmarks/, as a module, so that a test can run a little of its simulation."""
    return SimpleNamespace(**runpy.run_path(str(ROOT / "benchmarks" / f"{name}.py")))
