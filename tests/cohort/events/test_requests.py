"""Events sent in a request are read as the raw exports that the model was trained on."""

import pytest
from records_support import from_files, from_request
from support import settings

import riskops
from riskops.cohort import builder_for

DATA = """{observed_until: 2020-12-31, events: [
  {table: visits.csv, subject: who, time: day, code: "'VISIT'"},
  {table: dx.csv, subject: who, time: day, code: "'DX'", domain: condition},
  {table: labs.csv, subject: who, time: day, known: day, code: "'LAB'", value: result}]}"""
SPEC = """
concepts: {lab: {codes: [LAB], plausible: [0, 20]}}
variables: {dx: {count: condition}, lab: {last: lab, within: 30d}}
features: [dx, lab]
"""
NOON = "2020-06-01T12:00"


@pytest.fixture
def plan(tmp_path):
    def table(header, line, more=""):
        return "\n".join([header, *(f"{who},{line}" for who in range(12)), more])

    files = {
        "visits.csv": table("who,day", "2020-06-01 12:00"),
        "dx.csv": table("who,day", "2020-06-01 00:00:00"),
        "labs.csv": table(
            "who,day,result",
            "2020-05-30 08:00,0.7",
            "0,2020-06-01 00:00:00,1.1\n1,2020-05-31 08:00,2.9 H\n2,2020-01-01 08:00,99",
        ),
    }
    return from_files(tmp_path, files, DATA, SPEC).plan


def test_midnight_means_what_it_meant_in_that_table(plan):
    events = [
        {"code": "DX", "domain": "condition", "time": "2020-06-01 00:00:00"},
        {"code": "LAB", "domain": None, "time": "2020-06-01 00:00:00", "value": 1.1}
        | {"known": "2020-06-01 00:00:00"},
    ]
    looked_up = builder_for(plan, settings()).rows_at(["0"], [NOON])
    for rows in (from_request(plan, events, NOON), looked_up):
        assert rows.values.select(["dx", "lab"]).to_pylist() == [{"dx": 0, "lab": 1.1}]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({}, "needs its `domain`"),
        ({"domain": None, "known": None}, "is null"),
        ({"domain": None}, "reads `known`"),
    ],
)
def test_an_event_that_could_mean_two_things_is_refused(plan, more, message):
    with pytest.raises(riskops.DataError, match=message):
        from_request(plan, [{"code": "LAB", "time": NOON} | more], NOON)


def test_a_result_that_was_passed_over_is_warned_of_on_its_row(plan):
    looked_up = builder_for(plan, settings()).rows_at(["0", "1", "2"], [NOON] * 3)
    ((rows, code, text),) = looked_up.findings
    assert code == "result_in_words"
    assert rows.tolist() == [False, True, False]
    assert text == "`lab` has a result that is not a number, which was not used"
    sent = [{"code": "LAB", "domain": None, "time": NOON, "known": NOON, "value": 99}]
    assert from_request(plan, sent, NOON).findings[0].code == "implausible_value"
