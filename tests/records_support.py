"""Small sources of records, written out in a test."""

import textwrap
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet
from support import settings

import riskops
from riskops.cohort import build_dataset, builder_for

BASE = """
name: test
concepts: {visit_: [VISIT], bad: [BAD]}
cohort: {index: {event: visit_, pick: every}}
outcome: {event: bad, window: 30d}
features: ["*"]
algorithm: linear
"""
_MEDS = pa.schema(
    {
        "subject_id": pa.int64(),
        "time": pa.timestamp("us"),
        "code": pa.string(),
        "numeric_value": pa.float32(),
        "unit": pa.string(),
        "text_value": pa.string(),
    }
)


def records_spec(folder, text, data):
    (folder / "base.yaml").write_text(f"{BASE}data: {data}\n")
    (folder / "spec.yaml").write_text("extends: base.yaml\n" + textwrap.dedent(text))
    return riskops.check(folder / "spec.yaml")


def write_meds(folder, lines):
    """Each line is `subject time code [value [unit [text]]]`, with `-` for nothing."""
    rows = []
    for line in lines.strip().splitlines():
        subject, time, code, value, unit, text = (
            None if cell == "-" else cell for cell in (line.split() + ["-"] * 3)[:6]
        )
        cells = int(subject), time and datetime.fromisoformat(time), code, value and float(value)
        rows.append(dict(zip(_MEDS.names, (*cells, unit, text), strict=True)))
    (folder / "meds/data").mkdir(parents=True, exist_ok=True)
    pyarrow.parquet.write_table(pa.Table.from_pylist(rows, _MEDS), folder / "meds/data/0.parquet")


def from_meds(folder, lines, text=""):
    write_meds(folder, lines)
    return build_dataset(
        records_spec(folder, text, "{meds: meds, observed_until: 2020-12-31}"), settings()
    )


def from_files(folder, files, data, text=""):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(textwrap.dedent(content).lstrip("\n"))
    return build_dataset(records_spec(folder, text, data), settings())


def messages(dataset):
    return [finding.message for finding in dataset.findings]


def from_request(plan, events, time, **patient):
    """The row that one patient's raw events give."""
    sent = {"time": time, "events": events, **patient}
    return builder_for(plan, settings()).from_request([sent]).rows


def columns(dataset, *names):
    return [tuple(row.values()) for row in dataset.table().select(names).to_pylist()]
