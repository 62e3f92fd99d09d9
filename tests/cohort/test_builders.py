"""What every `RowBuilder` promises, held against a table and against patient records."""

from datetime import date

import jsonschema
import numpy as np
import pytest
from records_support import from_meds
from support import settings, write_spec

import riskops
from riskops.cohort import Rows, build_dataset, builder_for

TABLE = """
stay,who,day,lab,y
1,7,2020-03-01,1.5,0
2,7,2020-04-01,2.5,1
3,8,2020-04-01,,0
"""
EVENTS = """
7 2020-02-20 LAB 1.5
7 2020-03-01 VISIT
7 2020-03-20 LAB 2.5
7 2020-04-01 VISIT
8 2020-04-01 VISIT
"""


def table(folder):
    text = "data: {id: stay, subject: who, time: day}\nfeatures: [lab]"
    dataset = build_dataset(riskops.check(write_spec(folder, text, TABLE)), settings())
    return dataset, {"lab": 2.5}


def records(folder):
    text = "concepts: {lab: [LAB]}\nvariables: {lab: {last: lab}}\nfeatures: [lab]"
    sent = {"time": "2020-04-01", "events": [{"code": "LAB", "time": "2020-03-20", "value": 2.5}]}
    return from_meds(folder, EVENTS, text), sent


@pytest.fixture(params=[table, records])
def case(request, tmp_path):
    dataset, sent = request.param(tmp_path)
    return builder_for(dataset.plan, settings()), dataset, sent


def labs(rows):
    return rows.values["lab"].to_pylist()


def test_every_way_in_gives_the_same_values(case):
    builder, dataset, sent = case
    assert labs(dataset.rows) == labs(Rows.joined(builder.read())) == [1.5, 2.5, None]
    assert labs(builder.rows_on(date(2020, 3, 15), date(2020, 4, 1))) == [2.5, None]
    times = ["2020-04-01T00:00", "2020-03-01T00:00"]
    assert labs(builder.rows_at(["8", "7"], times)) == [None, 1.5]
    assert labs(builder.from_request([sent]).rows) == [2.5]
    with pytest.raises(riskops.DataError, match="Patient 1"):
        builder.rows_at(["9"], times[:1])


def test_the_example_fits_the_schema_and_can_be_read(case):
    builder, _, sent = case
    for row in (sent, builder.request_example({"lab": 1.0})):
        jsonschema.validate(row, builder.request_schema())
        assert len(builder.from_request([row]).rows) == 1
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({}, builder.request_schema())
    with pytest.raises(riskops.DataError):
        builder.from_request([{}])


def test_a_cached_extraction_is_arrow_and_equals_a_fresh_one(tmp_path, home):
    riskops.synth(tmp_path / "cdm", 300)
    (tmp_path / "spec.yaml").write_text("""
        name: cached
        data: {omop: cdm}
        concepts: {stay: [Visit/IP], nothing: [NONE]}
        variables:
          dx: {count: condition, by_code: 9}
          rx: {any: drug, by_code: 3}
          never: {any: nothing}
        cohort: {index: {event: stay, at: end, pick: every}}
        outcome: {event: [stay, death], window: 1y}
        features: [age, sex, "rx_*"]
        algorithm: linear
        """)
    spec = riskops.check(tmp_path / "spec.yaml")
    fresh = build_dataset(spec, settings())
    (file,) = (home / "private/extractions").iterdir()
    written = file.stat().st_ino
    again = build_dataset(spec, settings())
    assert file.read_bytes().startswith(b"ARROW1") and file.stat().st_ino == written
    assert again.table().equals(fresh.table()) and again.fingerprint == fresh.fingerprint
    for name in ("plan", "attrition", "findings", "marks", "queries"):
        assert getattr(again, name) and repr(getattr(again, name)) == repr(getattr(fresh, name))
    assert np.array_equal(again.parts["death"], fresh.parts["death"])
    file.write_bytes(file.read_bytes()[:1000])
    assert build_dataset(spec, settings()).table().equals(fresh.table())
