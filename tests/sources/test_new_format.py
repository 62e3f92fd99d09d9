"""A new format of records is one adapter, and one line that gives it a key in the spec."""

import json
import shutil

import pandas as pd
from support import ROOT, run

LINE = '    "lines": _flat_format("lines", "A file with one JSON event on each line."),\n'
ADAPTER = '''
from riskops.core.sql import among, literal
from riskops.sources.events import typed_events
from riskops.sources.flat import FlatAdapter, FlatSource


class Lines(FlatAdapter):
    key = "lines"

    def open(self, db, settings, subjects, stack):
        source = FlatSource(db, self.data)
        rows = f"""(SELECT who::VARCHAR AS subject, epoch_us(day::TIMESTAMP) AS time, code, value,
            '' AS unit, '' AS domain FROM read_json({literal(settings.expand(self.data.lines))})
            WHERE {among("subject", subjects) if subjects else "true"})"""
        source.relation = f"({typed_events(source.keys, self.request_columns(None), rows)})"
        return source

    def request_columns(self, profile):
        return {"value": "value * 10"}


ADAPTER = Lines
'''
SPEC = """
name: lines
data: {lines: events.jsonl, observed_until: 2020-03-31}
concepts: {seen: [VISIT], bad: [BAD], lab: [LAB]}
variables: {lab: {last: lab}}
cohort: {index: {event: seen}}
outcome: {event: bad, window: 30d}
features: [lab]
algorithm: linear
accept: {likely_leak: The outcome is made from it.}
validation: {outer: 2, inner: 2, trials: 1, external: {other: {lines: other.jsonl}}}
"""


def write_events(file, first):
    events = []
    for who in range(first, first + 120):
        events += [(who, "2020-01-01", "LAB", who % 10), (who, "2020-02-01", "VISIT", None)]
        events += [(who, "2020-02-10", "BAD", None)] * (who % 10 + who % 3 > 6)
    frame = pd.DataFrame(events, columns=["who", "day", "code", "value"])
    frame.to_json(file, orient="records", lines=True)


def test_it_is_trained_on_validated_on_and_scored(tmp_path):
    package = shutil.copytree(ROOT / "src/riskops", tmp_path / "copy/riskops")
    (package / "sources/adapters/lines.py").write_text(ADAPTER)
    keys, last = package / "spec/data.py", '    "events": EventsData,\n'
    keys.write_text(keys.read_text().replace(last, last + LINE))
    write_events(tmp_path / "events.jsonl", 0)
    write_events(tmp_path / "other.jsonl", 1000)
    (tmp_path / "spec.yaml").write_text(SPEC)

    def riskops(*arguments):
        done = run(*arguments, "--json", PYTHONPATH=str(package.parent))
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    trained = riskops("train", tmp_path / "spec.yaml")
    assert trained["evidence"]["external"]["other"]["model"]["auroc"]["estimate"] > 0.9
    out = tmp_path / "risks.csv"
    assert riskops("predict", "lines/1", tmp_path / "other.jsonl", "--out", out)["rows"] == 120
    shown = riskops("plan", tmp_path / "spec.yaml", "--patient", "7")
    assert shown["rows"][0]["values"]["lab"] == 70
