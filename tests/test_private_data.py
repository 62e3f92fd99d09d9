"""Outside the private folder, a store holds no patient's value and no small count."""

import json
import re
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from support import patients, write_spec

import riskops
from riskops.model.learners import learner_named

PLANTED = ("MRN-7731905", "PATIENT-5520417", "Ward of one patient", "7777.123", "1931-07-19")
SPEC = """
data: {id: stay, subject: who, time: day}
cohort: {exclude: {few: noise > 2.6}}
features: [a, b, ward]
algorithm: [linear, lightgbm]
baseline: {name: one variable, points: a}
thresholds: {high: {top: 0.1}}
subgroups: [ward]
"""
COUNTS = re.compile(r"(^|\.)(rows|events|removed|remaining|unknown|patients|count)$")


def planted_rows(events=None):
    rows = patients(900).assign(stay=lambda r: r.index.astype(str), day="2024-03-01")
    rows = rows.assign(who=rows.stay, noise=rows.noise.clip(upper=2.5))
    rows.loc[1:4, "noise"] = 3
    rows.loc[0, ["stay", "who", "ward", "a", "day"]] = (*PLANTED[:3], float(PLANTED[3]), PLANTED[4])
    if events:
        rows["y"] = np.isin(rows.index, range(100, 100 + events)).astype(int)
    return rows


def shared_files(home):
    return [f for f in home.rglob("*") if f.is_file() and not f.is_relative_to(home / "private")]


def counts_in(value, key=""):
    if isinstance(value, dict):
        for name, item in value.items():
            yield from counts_in(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from counts_in(item, key)
    elif type(value) in (int, float) and COUNTS.search(key):
        yield key, value


def leaks(home):
    found, counts = [], []
    for file in shared_files(home):
        content = file.read_bytes()
        found += [(file.name, value) for value in PLANTED if value.encode() in content]
        if file.suffix == ".json":
            counts += [(file.name, *each) for each in counts_in(json.loads(content))]
        small = rb"\b(?<![.,<])(?:[1-9]|10) (?:rows|events|patients)\b(?! (?:for|with) each)"
        found += [(file.name, text) for text in re.findall(small, content)]
    with closing(sqlite3.connect(home / "mlflow.db")) as db:
        metrics = db.execute("SELECT key, value FROM metrics").fetchall()
    counts += [("MLflow", key, value) for key, value in metrics if COUNTS.search(key)]
    assert len(counts) > 5
    return found + [count for count in counts if 0 < count[2] < 11]


@pytest.mark.parametrize("events", [None, 8])
def test_a_whole_store_holds_no_planted_value_and_no_small_count(
    events, tmp_path, home, monkeypatch
):
    learner = learner_named("lightgbm")
    real, calls = learner.fit, []

    def fails_once_and_quotes_a_value(self, *arguments):
        calls.append(None)
        if len(calls) == 1:
            raise ValueError(f"could not convert {PLANTED[0]!r}")
        return real(self, *arguments)

    monkeypatch.setattr(learner, "fit", fails_once_and_quotes_a_value)
    rows = planted_rows(events)
    trained = riskops.train(write_spec(tmp_path, SPEC, rows))
    assert "trials_failed" in [finding.code for finding in trained.findings]
    if not events:
        other = patients(600, seed=3).assign(stay=lambda r: r.index + 5000, day="2024-04-01")
        other = other.assign(who=other.stay).astype({"stay": str, "who": str})
        other.iloc[0] = rows.iloc[0][other.columns]
        riskops.validate("test/1", other)
        riskops.monitor("test/1", other)
    assert leaks(home) == []


def test_the_scan_finds_what_is_planted(tmp_path, home):
    riskops.train(write_spec(tmp_path, SPEC, planted_rows()))
    (home / "left.json").write_text(json.dumps({"events": 8, "note": PLANTED[1]}))
    assert leaks(home) == [("left.json", PLANTED[1]), ("left.json", "events", 8)]
