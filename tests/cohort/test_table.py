import numpy as np
import pytest
from support import patients, settings, write_spec

import riskops
from riskops import RiskopsError
from riskops.cohort import build_dataset


def test_variables_criteria_and_outcome(tmp_path):
    spec = write_spec(
        tmp_path,
        """
        data: {id: stay, subject: mrn}
        variables:
          doubled: ratio * 2          # order does not matter
          ratio: '"LOINC:2160-0" / "d.time"'
        cohort:
          include: {adult: age >= 18}
          exclude: {frail: frailty > 5}
        """,
        """
        stay,mrn,age,frailty,LOINC:2160-0,d.time,y
        1,00123,40,1,3,2,1
        2,-9066461348710750663,50,,3,0,0
        3,c,,1,3,1,0
        4,d,17,1,3,1,0
        5,e,80,7,3,1,0
        6,f,80,1,3,1,
        """,
    )
    rows = riskops.extract(spec)
    assert rows.subject.tolist() == ["00123", "-9066461348710750663"]
    assert rows.outcome.tolist() == [1, 0]
    np.testing.assert_array_equal(rows.doubled, [3, np.nan])
    assert "y" not in rows
    features = [
        feature.name for feature in build_dataset(riskops.check(spec), settings()).plan.features
    ]
    assert features == ["age", "d.time", "doubled", "frailty", "LOINC:2160-0", "ratio"]


def test_attrition_counts_unknown_rows_apart_and_masks_small_counts(tmp_path):
    rows = patients(500)
    text = "cohort: {include: {high: b > -1}, exclude: {rare: a > 2.3}}"
    _, high, rare = riskops.plan(write_spec(tmp_path, text, rows)).attrition
    assert (high.remaining, high.unknown) == ((rows.b > -1).sum(), rows.b.isna().sum())
    assert 0 < ((rows.a > 2.3) & (rows.b > -1)).sum() < 11
    assert rare.removed is None


def test_follow_up_and_competing_events(tmp_path):
    text = """
        data: {id: case}
        outcome:
          follow_up: {time: t, unit: d}
          competing: {event: died, time: t_died}
          after: 2d
        """
    table = """
        case,x,y,t,died,t_died
        at the end,1,1,30,0,40
        too late,1,1,31,0,40
        too early,1,1,2,0,40
        tie,1,1,10,1,10
        died,1,0,10,1,10
        lost,1,0,12,0,12
        """
    rows = riskops.extract(write_spec(tmp_path, text, table))
    assert rows[["id", "outcome", "follow_up"]].values.tolist() == [
        ["at the end", 1, 30],
        ["too late", 0, 30],
        ["tie", 1, 10],
        ["died", 2, 10],
        ["lost", 0, 12],
    ]


def test_yes_and_no_are_a_flag_that_keeps_its_words(tmp_path):
    text = "variables: {both: smoker = 'Yes' AND smoker = 1}\noutcome: {event: y}"
    rows = riskops.extract(write_spec(tmp_path, text, "smoker,y\nYes,no\nNo,YES\n"))
    assert rows[["smoker", "both", "outcome"]].values.tolist() == [
        ["Yes", True, 0],
        ["No", False, 1],
    ]


TABLE = "stay,age,lab,code,later,y\n1,50,5,a,1,1\n1,60,>6,b,2,0\n3,70,4,c,3,0\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("features: [agee]", r"spec.yaml:2: .*Did you mean `age`"),
        ("features: [age]\nvariables: {x: agee + 1}", r"spec.yaml:3: .*Did you mean `age`"),
        ("features: [age, y]", "`outcome` reads `y`"),
        ("features: [x]\nvariables: {x: y * 2}", "derived from `y`"),
        ("features: [stay]\ndata: {subject: stay}", "is an identifier"),
        ("features: [later]\ndata: {future: later}", "data.future"),
        ("features: [age]\ndata: {future: later}\ncohort: {include: {a: later > 1}}", "not known"),
        ("features: [age]\nbaseline: {name: b, points: y}", "not known at the index time"),
        ("features: [lab]", "row 2, `lab`: a value of the form `>#`"),
        ("features: [x]\nvariables: {x: lab > 5}", "row 2, `lab`"),
        ("features: [x]\nvariables: {x: lab::DOUBLE}", "`x` .* failed: .*>#"),
        ("features: [age]\nvariables: {age: later}", "already has a column"),
        ("features: [age]\noutcome: {event: later}", "other than 0 and 1"),
        ("features: [age]\noutcome: {event: code}", "must be true or false"),
        ("features: [age]\noutcome: {event: y = 7}", "no events.\n  rows in the table"),
        ("features: [age]\ndata: {id: stay}", "data.subject"),
        ("data: {table: row.csv}", "does not exist. Did you mean `rows.csv`"),
    ],
)
def test_refusals(tmp_path, text, message):
    with pytest.raises(RiskopsError, match=message):
        riskops.plan(write_spec(tmp_path, text, TABLE))


def test_plan_names_likely_leaks_and_nothing_else(tmp_path):
    rows = patients()
    rows["cause"] = np.where((rows.y == 1) & (rows.noise > 0), "stroke", None)
    rows["days"] = np.where(rows.y == 1, 10, 30) + rows.noise
    rows["many_levels"] = [f"c{i % 400}" for i in range(len(rows))]
    warnings = riskops.plan(write_spec(tmp_path, "", rows)).warnings
    assert [warning.split("`")[1] for warning in warnings if "leak" in warning] == ["cause", "days"]
