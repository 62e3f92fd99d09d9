"""Raw exports and MEDS as hospitals write them: the right rows, or a finding that blocks."""

from datetime import UTC, datetime

import pandas as pd
import pytest
from records_support import columns, from_files, from_meds, from_request, records_spec
from support import settings

import riskops
from riskops.cohort import build_dataset, builder_for
from riskops.core.findings import BlockedError

DATA = """
  observed_until: 2021-12-31
  patients: {table: people.csv, subject: mrn, birth: dob, death: died}
  events:
    - {table: stays.csv, subject: mrn, time: came, end: went, code: ward, domain: visit}
    - {table: labs.csv, subject: mrn, time: drawn, code: test, value: result}
"""
SPEC = """
concepts: {visit_: [stay], bad: [stay], lab: [lab]}
cohort: {index: {at: end}}
variables: {stays: {count: visit_}, days: {last: visit_}, lab: {last: lab}, labs: {count: lab}}
"""
PEOPLE = "1,1950-01-01,\n"
STAYS = "1,stay,2020-03-01 09:00,2020-03-05 12:00\n"
LABS = "1,2020-03-04 08:00,lab,1.4\n"
ACCEPT = "accept: {impossible_date: A test.}\n"
ZONE = "data: {time_zone: America/New_York}\n"


def read(folder, text="", people=PEOPLE, stays=STAYS, labs=LABS):
    files = {
        "people.csv": "mrn,dob,died\n" + people,
        "stays.csv": "mrn,ward,came,went\n" + stays,
        "labs.csv": "mrn,drawn,test,result\n" + labs,
        "study.yaml": "extends: base.yaml\n" + SPEC,
    }
    for name, content in files.items():
        (folder / name).write_text(content)
    records_spec(folder, "", DATA)
    (folder / "spec.yaml").write_text(f"extends: study.yaml\n{text}")
    return build_dataset(riskops.check(folder / "spec.yaml"), settings())


def blocked(*how, **named):
    with pytest.raises(BlockedError) as stopped:
        read(*how, **named)
    return [finding.code for finding in stopped.value.findings]


def test_zoned_and_plain_times_need_a_zone(tmp_path):
    stays = "1,stay,2020-03-01T14:00:00Z,2020-03-05T17:00:00Z\n"
    labs = LABS + "1,2020-03-05 15:00,lab,9\n"
    assert blocked(tmp_path, stays=stays, labs=labs) == ["mixed_time_zones"]
    dataset = read(tmp_path, ZONE, stays=stays, labs=labs)
    assert columns(dataset, "id", "lab") == [("1@2020-03-05T12:00:00", 1.4)]


def test_dates_stored_as_midnight_in_utc_stay_those_dates(tmp_path):
    labs = "1,2020-03-04T00:00:00Z,lab,1.4\n1,2020-03-06T00:00:00Z,lab,9\n"
    stays = "1,stay,2020-03-01 09:00,2020-03-05 22:00\n"
    assert columns(read(tmp_path, ZONE, stays=stays, labs=labs), "lab") == [(1.4,)]


def test_a_request_with_an_offset_is_converted_or_refused(tmp_path):
    events = [{"code": "lab", "time": "2020-03-05T13:30", "value": 4}]
    sent = events, "2020-03-05T14:00-05:00"
    patient = dict.fromkeys(("birth", "sex", "race", "ethnicity"))
    plain = read(tmp_path).plan
    with pytest.raises(riskops.DataError, match="riskops zone"):
        from_request(plain, *sent, **patient)
    for plan in (read(tmp_path, ZONE).plan, plain.in_zone("America/New_York")):
        assert from_request(plan, *sent, **patient).values["lab"].to_pylist() == [4]
    early = from_request(plain.in_zone("America/Los_Angeles"), *sent, **patient)
    assert early.values["lab"].to_pylist() == [None]


def test_a_day_is_the_hospitals_own(tmp_path):
    stays = "1,stay,2020-03-01T14:00:00Z,2020-03-06T02:00:00Z\n"
    labs, day = "1,2020-03-04T08:00:00Z,lab,1\n", datetime(2020, 3, 5, tzinfo=UTC).date()
    with pytest.raises(riskops.DataError, match="time_zone"):
        builder_for(read(tmp_path, stays=stays, labs=labs).plan, settings()).rows_on(day, day)
    plan = read(tmp_path, ZONE, stays=stays, labs=labs).plan
    assert len(builder_for(plan, settings()).rows_on(day, day)) == 1


def test_the_last_second_of_a_day_is_that_day(tmp_path):
    stays = "1,stay,2020-03-01 09:00,2020-03-05 23:59:59\n"
    assert columns(read(tmp_path, stays=stays, labs="1,2020-03-05,lab,2\n"), "lab") == [(2,)]


@pytest.mark.parametrize(("born", "whole"), [("2002-03-05", 18), ("2002-03-06", 17)])
@pytest.mark.parametrize("clock", ["00:01", "23:00"])
def test_age_turns_on_the_birthday(tmp_path, born, whole, clock):
    stays = f"1,stay,2020-03-01 09:00,2020-03-05 {clock}\n"
    assert int(columns(read(tmp_path, people=f"1,{born},\n", stays=stays), "age")[0][0]) == whole


@pytest.mark.parametrize("nines", ["9999999", "-9999", "999.9", "99999.99"])
def test_a_run_of_nines_is_missing_in_training_and_in_a_request(tmp_path, nines):
    dataset = read(tmp_path, labs=f"{LABS}1,2020-03-05 08:00,lab,{nines}\n")
    assert columns(dataset, "lab") == [(1.4,)]
    events = [{"code": "lab", "time": "2020-03-05T08:00", "value": float(nines)}]
    patient = dict.fromkeys(("birth", "sex", "race", "ethnicity"))
    rows = from_request(read(tmp_path).plan, events, "2020-03-06", **patient)
    assert rows.values["lab"].to_pylist() == [None]
    assert [finding.code for finding in rows.findings] == ["placeholder_value"]


@pytest.mark.parametrize(("usual", "real"), [(1.4, 999), (8000, 9999), (98.6, 99.99)])
def test_real_nines_stay(tmp_path, usual, real):
    labs = f"1,2020-03-04 08:00,lab,{usual}\n1,2020-03-05 08:00,lab,{real}\n"
    assert columns(read(tmp_path, labs=labs), "lab") == [(real,)]


def test_a_placeholder_passes_no_condition(tmp_path):
    text = "concepts: {high: {codes: lab, where: value > 1}}\nvariables: {high: {count: high}}"
    dataset = read(tmp_path, text, labs=LABS + "1,2020-03-05 08:00,lab,9999999\n")
    assert columns(dataset, "high") == [(1,)]


@pytest.mark.parametrize(
    ("change", "column", "value"),
    [
        ({"people": "1,1720-01-01,\n"}, "age", None),
        ({"people": "1,1900-01-01,\n"}, "age", None),
        ({"people": "1,2050-01-01,\n"}, "age", None),
        ({"people": "1,1950-01-01,1900-01-01 00:00:00.000\n"}, "outcome", 0),
        ({"people": "1,1950-01-01,2015-06-01\n"}, "outcome", 0),
        ({"labs": LABS + "1,1753-01-01,lab,7\n"}, "labs", 1),
        ({"labs": LABS + "1,9999-12-31,lab,7\n"}, "labs", 1),
        ({"labs": LABS + "1,1970-01-01,lab,7\n1,2020-04-01,lab,7\n"}, "labs", 1),
        ({"labs": LABS + "1,1940-05-05,lab,7\n"}, "labs", 1),
        ({"stays": STAYS + "1,stay,2019-03-01 09:00,2019-02-01 09:00\n"}, "days", 4.125),
        ({"stays": STAYS + "1,stay,2016-01-01 09:00,\n"}, "days", 4.125),
        ({"stays": STAYS + "1,stay,2016-01-01 09:00,9999-12-31\n"}, "days", 4.125),
    ],
)
def test_an_impossible_date_goes_and_the_patient_stays(tmp_path, change, column, value):
    assert set(blocked(tmp_path, **change)) == {"impossible_date"}
    assert columns(read(tmp_path, ACCEPT, **change), "id", column) == [
        ("1@2020-03-05T12:00:00", value)
    ]


def test_a_few_impossible_dates_do_not_block(tmp_path):
    ids = range(1, 101)
    people = "".join(f"{i},{1720 if i == 1 else 1950}-01-01,\n" for i in ids)
    dataset = read(tmp_path, people=people, stays="".join(f"{i}{STAYS[1:]}" for i in ids))
    assert len(dataset) == 100
    assert [f.action for f in dataset.findings if f.code == "impossible_date"] == ["set_aside"]


def test_equal_rows_count_once_and_a_patients_conflicting_rows_block(tmp_path):
    twice = read(tmp_path, people=PEOPLE * 2, stays=STAYS * 2, labs=LABS * 3)
    assert twice.table() == read(tmp_path).table()
    assert blocked(tmp_path, people=PEOPLE + "1,1990-01-01,\n") == ["conflicting_patient"]


def test_an_event_that_is_sent_twice_counts_once(tmp_path):
    event = {"code": "lab", "time": "2020-03-05T08:00", "value": 1}
    plan, patient = read(tmp_path).plan, dict.fromkeys(("birth", "sex", "race", "ethnicity"))

    def labs(*events):
        return from_request(plan, list(events), "2020-03-06", **patient).values["labs"].to_pylist()

    assert labs(event, event) == labs(event | {"id": "a"}, event | {"id": "a"}) == [1]
    assert labs(event | {"id": "a"}, event | {"id": "b"}) == [2]


def test_stays_that_overlap_are_one_but_a_ward_within_can_be_the_outcome(tmp_path):
    stays = STAYS + "1,stay,2020-03-02 09:00,2020-03-03 09:00\n"
    stays += "1,stay,2020-03-04 09:00,2020-03-07 09:00\n1,icu,2020-03-02 09:00,2020-03-03 09:00\n"
    found = columns(read(tmp_path, stays=stays), "id", "outcome", "stays", "days")
    assert found == [("1@2020-03-07T09:00:00", 0, 1, 6)]
    text = "concepts: {bad: [icu]}\ncohort: {index: {at: start}}"
    assert columns(read(tmp_path, text, stays=stays), "outcome", "follow_up") == [(1, 1)]


def test_a_stay_that_begins_as_another_ends_is_a_readmission(tmp_path):
    stays = STAYS + "1,stay,2020-03-05 12:30,2020-03-07 09:00\n"
    assert columns(read(tmp_path, stays=stays), "outcome") == [(1,), (0,)]


def test_a_row_whose_stay_was_over_by_the_index_time_leaves(tmp_path):
    text = """cohort: {index: {at: start, offset: 1d}}
outcome: {event: death, until: {event: visit_, at: end}}"""
    stays = "1,stay,2020-03-01 09:00,2020-03-01 20:00\n1,stay,2020-03-10 09:00,2020-03-15 09:00\n"
    dataset = read(tmp_path, text, people="1,1950-01-01,2020-03-14\n", stays=stays)
    assert columns(dataset, "id", "outcome") == [("1@2020-03-11T09:00:00", 1)]
    assert "until_passed" in [step.code for step in dataset.attrition]


def test_an_outcome_on_the_day_of_a_dated_admission_leaves_and_is_counted(tmp_path):
    text = "concepts: {bad: [lab]}\ncohort: {index: {at: start}}"
    stays = "1,stay,2020-03-04,2020-03-05\n1,stay,2020-06-04,2020-06-05\n"
    dataset = read(tmp_path, text, stays=stays)
    assert columns(dataset, "id") == [("1@2020-06-04",)]
    assert "outcome_on_index_day" in [step.code for step in dataset.attrition]


def test_follow_up_ends_where_steady_records_do_whatever_the_spec_says(tmp_path):
    days = pd.date_range("2020-01-01", "2020-03-10")
    labs = "".join(f"1,{day:%F} 08:00,lab,1\n" for day in days)
    assert columns(read(tmp_path, labs=labs), "follow_up") == [(pytest.approx(5.5),)]


def test_a_misspelt_concept_blocks_training(tmp_path):
    read(tmp_path, "concepts: {lab: [lba]}")
    with pytest.raises(BlockedError, match="`lab` matches no event"):
        riskops.train(tmp_path / "spec.yaml")


def test_meds_codes_are_read_as_the_standard_and_its_conversions_write_them(tmp_path):
    lines = """
    1 1950-03-01 MEDS_BIRTH//ESTIMATED
    1 1950-03-01 Race/3
    1 2020-03-01T07:00 LAB//RESULT//50912//mg/dL 1.4
    1 2020-03-01T08:00 VISIT
    1 2020-03-01 SNOMED/419620001
    """
    text = """
    concepts: {lab: {codes: ["LAB//RESULT//50912//*"], unit: mg/dL}}
    variables: {lab: {last: lab}}
    outcome: {event: death}
    """
    assert columns(from_meds(tmp_path, lines, text), "outcome", "age", "race", "lab") == [
        (1, pytest.approx(70, abs=0.01), "Black or African American", 1.4)
    ]


def test_a_part_of_a_stay_in_meds_is_no_second_stay(tmp_path):
    rows = {"subject_id": 1, "code": "VISIT", "table": ["visit", "visit_detail"]}
    times = pd.to_datetime(["2020-03-01 08:00", "2020-03-02 08:00"])
    (tmp_path / "meds/data").mkdir(parents=True)
    pd.DataFrame(rows | {"time": times}).to_parquet(tmp_path / "meds/data/0.parquet")
    assert len(from_files(tmp_path, {}, "{meds: meds, observed_until: 2020-12-31}")) == 1


def test_visits_that_are_written_without_ends_are_not_taken_for_one_stay(tmp_path):
    text = "cohort: {index: {at: start}}\nvariables: {days: null}"
    stays = "1,stay,2020-03-01 09:00,\n1,stay,2020-03-03 09:00,\n"
    assert columns(read(tmp_path, text, stays=stays), "stays") == [(1,), (2,)]


def test_an_extract_with_only_outcomes_after_its_index_date_keeps_its_follow_up(tmp_path):
    ids, days = range(1, 301), pd.date_range("2020-01-01", "2020-03-05")
    labs = "".join(f"{i},{day:%F} 08:00,lab,1\n" for i in ids for day in days)
    stays = "".join(f"{i}{STAYS[1:]}" for i in ids)
    people = "".join(f"{i},1950-01-01,{'2020-03-20' * (i <= 12)}\n" for i in ids)
    dataset = read(tmp_path, "outcome: {event: death}", people, stays, labs)
    assert sorted(set(columns(dataset, "outcome", "follow_up")))[0] == (0, 30)
