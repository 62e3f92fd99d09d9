"""Faults in a table's cells and rows: in training, in a batch and in a request."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from support import patients, settings, write_spec

import riskops
from riskops import DataError
from riskops.cohort import Rows, build_dataset, builder_for, review_dataset
from riskops.cohort.table.plan import TablePlan
from riskops.core.errors import SourceError
from riskops.core.timestamps import TimeRule


def reviewed(folder, text, rows):
    return review_dataset(riskops.check(write_spec(folder, text, rows)), settings())


def actions(dataset):
    return {finding.code: finding.action for finding in dataset.findings}


def as_stored(dataset, **changes):
    plan = TablePlan.model_validate_json(dataset.plan.model_dump_json())
    return builder_for(plan.changed(**changes), settings())


def scored(builder, row, name):
    """One variable, which must be the same from a batch and from a request."""
    batch = Rows.joined(builder.read(pd.DataFrame([row]))).values[name].to_pylist()
    assert builder.from_request([row]).rows.values[name].to_pylist() == batch
    return batch[0]


def stays(rows=600):
    days = pd.Timestamp("2015-01-01") + pd.to_timedelta(np.arange(rows), "D")
    age = 20 + np.arange(rows) % 70
    return patients(rows).assign(stay=np.arange(rows), day=days, age=age, lab=1 + age / 50)


def test_case_makes_no_new_level_and_ids_keep_theirs(tmp_path):
    rows = stays().assign(stay=[f"{'aA'[i % 2]}{i // 2}" for i in range(600)])
    rows["status"] = np.where(rows.y, ["Dead", "DEAD", " dead"] * 200, "Alive")
    rows.loc[:20, "ward"] = rows.ward.str.upper()
    text = "data: {id: stay}\noutcome: {event: status = 'Dead'}\nfeatures: [ward]"
    dataset = reviewed(tmp_path, text, rows)
    assert (dataset.events, dataset.rows.id.to_pylist()) == (rows.y.sum(), rows.stay.tolist())
    assert set(dataset.rows.values["ward"].to_pylist()) == {"east", "west", "No"}
    assert scored(as_stored(dataset), {"ward": " WEST"}, "ward") == "west"
    assert scored(as_stored(dataset), {"ward": "NULL"}, "ward") is None
    with pytest.raises(DataError, match="`ward`: `NA` could be"):
        as_stored(dataset).from_request([{"ward": "NA"}])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("data: {missing: NA}", None),
        ("data: {keep: NA}", "NA"),
        ("variables: {sodium: test = 'NA'}", "NA"),
        ("data: {missing: NA}\nvariables: {t: test, sodium: t = 'NA'}", "NA"),
    ],
)
def test_na_among_text_blocks_until_the_spec_settles_it(tmp_path, text, expected):
    table = "test,x,y\nNA,1,1\nK,2,0\n"
    assert actions(reviewed(tmp_path, "", table)) == {"doubtful_text": "blocking"}
    assert actions(reviewed(tmp_path, "features: [x]", table)) == {}
    dataset = reviewed(tmp_path, text, table)
    assert (actions(dataset), dataset.rows.values["test"][0].as_py()) == ({}, expected)


@pytest.mark.parametrize("cell", ["Dead.", "Ｄｅａｄ", "'Dead'", "Deceased", "De"])
def test_a_level_that_is_nearly_the_one_tested_for_blocks(tmp_path, cell):
    table = f"x,status\n１２,Dead\n2,Alive\n3,{cell}\n"
    dataset = reviewed(tmp_path, "outcome: {event: status = 'Dead'}", table)
    assert actions(dataset) == {"near_level": "blocking"}
    assert dataset.rows.values["x"][0].as_py() == 12


@pytest.mark.parametrize("word", ["?", "Unknown", "#REF!"])
def test_a_word_for_unknown_is_no_non_event(tmp_path, word):
    table = f"x,status\n1,\u200bDead\n2,{word}\n3,Alive\n"
    text = "outcome: {event: status = 'Dead', blank: unknown}\n"
    assert actions(reviewed(tmp_path, text, table)) == {"unknown_outcome_word": "blocking"}
    dataset = reviewed(tmp_path, text + f"data: {{missing: '{word}'}}", table)
    assert (actions(dataset), dataset.outcomes.event.tolist()) == ({}, [True, False])


def test_bounded_values_dotted_names_and_the_row_of_a_failed_cast(tmp_path):
    table = "age,d.time,y\n50,1,1\n60,2,0\n>90,3,0\n"
    text = 'variables: {x: age::DOUBLE, t: "d.time"}\nfeatures: [x, t]\n'
    with pytest.raises(DataError, match="Row 3: `x`"):
        reviewed(tmp_path, text, table)
    dataset = reviewed(tmp_path, text + "data: {bounded: {age: limit}}", table)
    assert dataset.rows.values.select(["x", "t"]).to_pydict() == {"x": [50, 60, 90], "t": [1, 2, 3]}
    assert scored(as_stored(dataset), {"age": ">95", "d.time": 1}, "x") == 95
    dataset = reviewed(tmp_path, text + "data: {bounded: missing}", table)
    assert dataset.rows.values["x"].null_count == 1


def test_one_row_is_read_with_the_decimal_mark_of_training(tmp_path):
    dataset = reviewed(tmp_path, "features: [grams]", "lab;grams;y\n1,4;72.500;1\n0,9;950;0\n")
    assert scored(as_stored(dataset), {"grams": "81.250"}, "grams") == 81250


def test_times_follow_one_rule(tmp_path):
    table = "stay,at,seen,y\n1,2020-03-02T03:00Z,2020-03-01 17:00,1\n2,2020-03-02 09:00,,0\n"
    text = 'variables: {hours: "date_diff(\'hour\', seen, \\"at\\")"}\nfeatures: [hours]\n'
    text += "data: {id: stay, time: at%s}"
    assert actions(reviewed(tmp_path, text % "", table))["mixed_time_zones"] == "blocking"
    dataset = reviewed(tmp_path, text % ", time_zone: America/Los_Angeles", table)
    assert dataset.rows.values["hours"][0].as_py() == 2
    assert as_stored(dataset).rows_on(date(2020, 3, 1), date(2020, 3, 1)).id.to_pylist() == ["1"]

    plain = reviewed(tmp_path, text % "", table.replace("Z", ""))
    row = {"at": "2020-03-01T14:00+02:00", "seen": "2020-03-01 10:00"}
    with pytest.raises(DataError, match="riskops zone"):
        as_stored(plain).from_request([row])
    with pytest.raises(DataError, match="riskops zone"):
        list(as_stored(plain).read(pd.DataFrame([row])))
    assert scored(as_stored(plain, times=TimeRule(zone="Europe/Paris")), row, "hours") == 3


@pytest.mark.parametrize(
    ("name", "value", "code"),
    [
        ("lab", 9999999, "placeholder_value"),
        ("lab", -9999, "placeholder_value"),
        ("age", 300, "impossible_age"),
        ("born", "1900-01-01", "impossible_date"),
        ("born", "2050-01-01", "impossible_date"),
    ],
)
def test_impossible_values_are_missing_or_block(tmp_path, name, value, code):
    text = "data: {time: day}\nvariables: {year: year(born)}\nfeatures: [lab, age, year]"
    rows = stays().assign(born="1970-01-01")
    rows.loc[:5, name] = value
    dataset = reviewed(tmp_path, text, rows)
    assert (actions(dataset), len(dataset)) == ({code: "set_aside"}, 600)
    assert dataset.rows.values[name].null_count == 6
    row = {"lab": 1, "age": 50, "born": "1970-01-01", "day": "2020-01-01", name: value}
    assert scored(as_stored(dataset), row, name) is None
    rows.loc[:30, name] = value
    with pytest.raises(DataError, match=code):
        build_dataset(riskops.check(write_spec(tmp_path, text, rows)), settings())


def test_real_values_are_left_alone(tmp_path):
    rows = stays().assign(ml=np.arange(600) * 20.0, age=np.arange(600) / 3, code=np.arange(600) % 5)
    rows.loc[:30, ["ml", "code"]] = 9999
    rows.loc[31:60, "ml"] = 999
    rows["day"] += pd.DateOffset(years=150)
    text = "data: {time: day, categorical: code}\nfeatures: [ml, age, code]"
    dataset = reviewed(tmp_path, text, rows)
    assert (actions(dataset), len(dataset)) == ({}, 600)


def test_rows_loaded_twice_count_once(tmp_path):
    twice = pd.concat([stays(), stays()[:100]])
    dataset = reviewed(tmp_path, "data: {id: stay}\nfeatures: [a]", twice)
    assert (actions(dataset), len(dataset)) == ({"duplicate_rows": "repaired"}, 600)
    assert actions(reviewed(tmp_path, "features: [a]", twice)) == {"copied_rows": "blocking"}
    assert actions(reviewed(tmp_path, "", twice[["ward", "age", "y"]])) == {}


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda rows: rows.assign(lab=rows.lab.mask(rows.index < 40, -99)), "likely_missing_code"),
        (lambda rows: rows.assign(stay=[f"1.{i}E+11" for i in rows.index]), "ids_rounded"),
        (lambda rows: rows.assign(lab=rows.lab.mask(rows.a > 0, rows.lab * 88)), "mixed_units"),
        (
            lambda rows: pd.concat([rows, rows[["age", "y"]].sum().to_frame().T.assign(stay=-1)]),
            "totals_row",
        ),
        (lambda rows: pd.concat([rows, rows[:99].assign(stay=rows.stay + 600)]), "copied_rows"),
    ],
)
def test_what_only_the_author_can_settle_blocks(tmp_path, spoil, code):
    dataset = reviewed(tmp_path, "data: {id: stay}\nfeatures: [lab, age]", spoil(stays()))
    assert actions(dataset)[code] == "blocking"


def test_a_column_that_has_gone_empty_stops_scoring_and_alerts_the_monitor(tmp_path):
    riskops.train(write_spec(tmp_path, "", patients(500)))
    later = patients(400, seed=1).assign(a=np.nan)
    model = riskops.load("test/1")
    with pytest.raises(SourceError, match="`a`"):
        model.predict(later)
    assert len(model.predict(later[:3])) == 3
    assert "a" in [alert.variable for alert in riskops.monitor("test/1", later).alerts]
