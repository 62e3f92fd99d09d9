import re
import textwrap

import pytest
from records_support import (
    columns,
    from_files,
    from_meds,
    from_request,
    messages,
    records_spec,
    write_meds,
)
from support import settings

from riskops import DataError, SpecError
from riskops.cohort import build_dataset, builder_for
from riskops.cohort.events import dataset as build
from riskops.workflows.timeline import timeline

LABS = """
1 2020-01-01T08:00 CREATININE 1.3 mg/dL
1 2020-01-02T08:00 VISIT
2 2020-01-01T08:00 CREATININE 0.9 mg/dL
2 2020-01-01T08:00 GLUCOSE 140 mg/dL
2 2020-01-02T08:00 VISIT
"""
STAYS = """{observed_until: 2020-12-31, patients: {table: p.csv, subject: mrn, death: died},
  events: [{table: s.csv, subject: mrn, time: came, end: left_at, code: "'VISIT'", text: fate,
            domain: visit},
           {table: d.csv, subject: mrn, time: day, code: icd}]}"""
FILES = {
    "p.csv": "mrn,died\n00123,2020-01-03\n7,2020-01-20\n",
    "s.csv": """
        mrn,came,left_at,fate
        00123,2020-01-01 10:00,2020-01-03 09:00,died
        7,2020-01-01 10:00,2020-01-02 12:00,home
    """,
    "d.csv": "mrn,day,icd\n7,2019-05-05,250.10\n00123,2019-05-05,I802\n7,2020-01-10,I25.1\n",
}


def lab(folder, lines, keys=""):
    text = f"concepts: {{c: {{codes: [CREATININE], {keys}}}}}\nvariables: {{x: {{last: c}}}}"
    return from_meds(folder, LABS + lines, text)


def test_code_and_value_are_tested_on_one_event_as_written(tmp_path):
    assert columns(lab(tmp_path, "", "where: value >= 1.3"), "x") == [(1.3,), (None,)]


def test_units_are_converted_or_refused(tmp_path):
    other = "2 2020-01-02T07:00 CREATININE 200 µmol/L"
    with pytest.raises(DataError, match="several units"):
        lab(tmp_path, other)
    with pytest.raises(DataError, match="has values in µmol/L"):
        lab(tmp_path, other, "unit: mg/dL")
    converted = lab(tmp_path, other, "unit: mg/dL, convert: {umol/l: 0.01}")
    assert columns(converted, "x") == [(1.3,), (2.0,)]
    assert columns(lab(tmp_path, other, "where: unit = 'mg/dL'"), "x") == [(1.3,), (0.9,)]


def test_a_model_refuses_a_unit_that_it_was_not_trained_on(tmp_path):
    event = {"code": "CREATININE", "time": "2020-01-01", "value": 88, "unit": "umol/L"}
    patient = dict.fromkeys(["birth", "sex", "race", "ethnicity"])
    with pytest.raises(DataError, match="is in mg/dL"):
        from_request(lab(tmp_path, "").plan, [event], "2020-02-01", **patient)


@pytest.mark.parametrize(
    ("keys", "value"),
    [
        ("bounded: limit", 6),
        ("bounded: missing", 0.9),
        ("results: {'>6': 7.5}", 7.5),
        ("bounded: limit, plausible: [0, 5]", 0.9),
    ],
)
def test_a_bounded_result_is_read_as_the_spec_says(tmp_path, keys, value):
    assert columns(lab(tmp_path, "2 2020-01-02T07:00 CREATININE 6 mg/dL >6", keys), "x")[1] == (
        value,
    )


@pytest.mark.parametrize("keys", ["", "where: value > 2"])
def test_a_bounded_result_is_otherwise_refused(tmp_path, keys):
    with pytest.raises(DataError, match="`bounded`"):
        lab(tmp_path, "2 2020-01-02T07:00 CREATININE - mg/dL >6", keys)


def test_an_index_that_matches_nothing_names_the_nearest_codes(tmp_path):
    dataset = from_meds(tmp_path, "\n".join(f"{i} 2020-01-01 VISITS" for i in range(11)))
    with pytest.raises(DataError, match=r"(?s)no rows.*0 remain.*nearest codes are VISITS"):
        dataset.require_events()


def test_an_event_in_two_concepts_counts_once(tmp_path):
    text = "concepts: {a: [CREAT*, GLUCOSE], b: ['*NINE']}\nvariables: {n: {count: [a, b]}}"
    assert columns(from_meds(tmp_path, LABS, text), "n") == [(1,), (2,)]


@pytest.mark.parametrize(
    ("index", "days"),
    [
        ("pick: first", []),
        ("pick: first_eligible", ["02-01"]),
        ("pick: last, offset: -1d", ["02-29"]),
        ("pick: every", ["02-01", "03-01"]),
    ],
)
def test_picks(tmp_path, index, days):
    lines = "\n".join(f"1 2020-0{month}-01T10:00 VISIT" for month in (3, 1, 2, 2))
    dataset = from_meds(tmp_path, lines, f"cohort: {{index: {{{index}}}, observed_before: 7d}}")
    assert columns(dataset, "id") == [(f"1@2020-{day}T10:00:00",) for day in days]
    assert any("looking ahead" in warning for warning in messages(dataset)) == ("last" in index)


def test_case_control(tmp_path):
    lines = LABS + "2 2020-06-01T08:00 BAD\n2 2020-07-01T08:00 BAD"
    dataset = from_meds(tmp_path, lines, "cohort: {index: {pick: random, cases: {offset: -1d}}}")
    assert columns(dataset, "id", "outcome") == [
        ("1@2020-01-02T08:00:00", 0),
        ("2@2020-05-31T08:00:00", 1),
    ]
    assert dataset.marks == ("uncorrected_sampling",)


def test_a_clock_runs_until_discharge_and_sees_no_ending_early(tmp_path):
    text = """
        cohort: {index: {every: 12h, offset: 12h}}
        outcome: {event: death, until: {event: visit_, at: end}}
        variables:
          fate: {last: visit_, field: text}
          length: {last: visit_}
          in_bed: {active: visit_}
    """
    dataset = from_files(tmp_path, FILES, STAYS, text)
    assert columns(dataset, "subject", "outcome") == [("00123", 1)] * 3 + [("7", 0)] * 2
    assert set(columns(dataset, "fate", "length", "in_bed")) == {(None, None, True)}


def test_codes_stay_text_and_facts_dates_and_fatal_codes_join(tmp_path):
    text = """
        data: {facts: {table: f.csv, subject: mrn}}
        concepts:
          dm: [250.10]
          clot: {file: clots.csv}
          fatal: {codes: [I25*], followed_by: {event: death, within: 30d}}
        cohort: {index: {event: null, dates: {table: i.csv, subject: mrn, time: day}}}
        outcome: {event: [bad, fatal]}
        variables: {dm: {any: dm}, clot: {any: clot}}
    """
    files = {
        "f.csv": "mrn,income\n7,52000\n124,1\n",
        "i.csv": "mrn,day\n7,2020-01-01\n00123,2020-01-01\n",
        "clots.csv": "code,name\nI80.2,phlebitis\n",
    }
    dataset = from_files(tmp_path, FILES | files, STAYS, text)
    assert columns(dataset, "id", "dm", "clot", "income", "outcome", "follow_up") == [
        ("00123@2020-01-01", False, True, None, 2, 2),
        ("7@2020-01-01", True, False, 52000, 1, 19),
    ]
    assert dataset.parts["fatal"].tolist() == [False, True]
    other = tmp_path / "other"
    other.mkdir()
    for name, content in FILES.items():
        (other / name).write_text(textwrap.dedent(content).lstrip())
    with pytest.raises(DataError, match="needs the fact `income`"):
        next(builder_for(dataset.plan, settings()).read(other))
    (other / "f.csv").write_text("mrn,income\n7,10\n")
    assert next(builder_for(dataset.plan, settings()).read(other)).values["income"].to_pylist() == [
        None,
        10,
    ]


def test_codes_are_chosen_on_development_rows(tmp_path):
    lines = [f"{i} 2020-01-01 DX/OLD{i % 2}\n{i} 2020-01-02 VISIT" for i in range(12)]
    lines += [f"{i} 2020-09-01 DX/NEW\n{i} 2020-09-02 VISIT" for i in range(20, 60)]
    text = """
        concepts: {dx: [DX/*]}
        variables: {dx: {count: dx, by_code: 1, prefix: 3}}
        validation: {holdout: {after: 2020-06-01}}
    """
    dataset = from_meds(tmp_path, "\n".join(lines), text)
    assert [f.name for f in dataset.plan.features if f.sparse] == ["dx_DX/OLD"]
    assert dataset.rows.sparse.toarray().ravel().tolist() == [1] * 12 + [0] * 40


def test_only_an_unchanged_extraction_is_reused(tmp_path, monkeypatch):
    opened, real = [], build.open_source
    monkeypatch.setattr(build, "open_source", lambda *how: opened.append(how) or real(*how))
    write_meds(tmp_path, LABS)
    (tmp_path / "c.csv").write_text("code\nCREATININE\n")
    text = "concepts: {c: {file: c.csv}}\nvariables: {x: {max: c}}"
    spec = records_spec(tmp_path, text, "{meds: meds, observed_until: 2020-12-31}")
    assert build_dataset(spec, settings()).table() == build_dataset(spec, settings()).table()
    assert len(opened) == 1
    write_meds(tmp_path, LABS.replace("1.3", "1.4"))
    assert columns(build_dataset(spec, settings()), "x") == [(1.4,), (0.9,)]
    (tmp_path / "c.csv").write_text("code\nGLUCOSE\n")
    assert columns(build_dataset(spec, settings()), "x") == [(None,), (140,)]
    found = timeline(spec, "2")
    assert [event["code"] for event in found.events] == ["GLUCOSE", "VISIT"]
    assert found.rows[0].values["x"] == 140


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("variables: {x: {any: bda}}", "no concept `bda`. Did you mean `bad`?"),
        ("variables: {x: {any: bad, witin: 3d}}", "Did you mean `within`?"),
        ("variables: {x: {any: bad, within: [3]}}", "`3` is not a duration"),
        ("variables: {x: {last: bad, by_code: 3}}", "`by_code` goes with"),
        ("variables: {age: {any: bad}}", "`age` is taken"),
        ("concepts: {bad: {codes: [B], where: valu > 1}}", "Did you mean `value`?"),
        ("data: {observed_until: null}", "`observed_until` is required"),
        ("data: {observed_until: last_event}", "Choose `incomplete_follow_up`"),
        ("data: {omop: x}", "exactly one of `table`"),
    ],
)
def test_mistakes_are_found_without_data(tmp_path, text, message):
    with pytest.raises(SpecError, match=re.escape(message)):
        records_spec(tmp_path, text, "{meds: meds, observed_until: 2020-12-31}")


def test_a_sequel_in_the_window_counts_however_early_its_start(tmp_path):
    lines = "1 2019-01-01 X\n1 2020-01-05 Y\n1 2020-01-10 VISIT\n2 2020-02-01 Z"
    text = """
    concepts: {y: [Y], z: [Z], chain: {codes: [X], followed_by: {event: y, within: 2y}}}
    variables: {n: {count: chain, within: 30d}, m: {count: z, within: 30d}}
    """
    dataset = from_meds(tmp_path, lines, text)
    assert columns(dataset, "n", "m") == [(1, 0)]
    assert any("`z` gives no variable an event. Its codes occur" in w for w in messages(dataset))


def test_a_test_without_a_report_is_no_negative(tmp_path):
    lines = """
    1 2020-01-01 VISIT\n1 2020-01-02 BAD
    2 2020-01-01 VISIT\n2 2020-01-02 CLEAR
    3 2020-01-01 VISIT\n3 2020-03-01 CLEAR"""
    dataset = from_meds(tmp_path, lines, "concepts: {read: [CLEAR]}\noutcome: {reported_by: read}")
    assert columns(dataset, "subject", "outcome") == [("1", 1), ("2", 0)]


def test_a_sequel_has_no_value(tmp_path):
    text = """
    concepts: {chain: {codes: [X], followed_by: {event: bad, within: 2y}}}
    variables: {n: {last: chain}}
    """
    with pytest.raises(SpecError, match="has no one value"):
        from_meds(tmp_path, "1 2020-01-10 VISIT", text)
