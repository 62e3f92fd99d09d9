"""A source's own rows, sent as a request, give the variables that training drew from them."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from records_support import from_request, records_spec
from support import settings

import riskops
from riskops.cohort import build_dataset

SPEC = """
concepts:
  visit_: [Visit/OP]
  bad: [Visit/ER]
  stay: [Visit/IP]
  pill: [RxNorm/1]
  illness: [ICD10CM/I50]
  lab: [LOINC/1]
  odd_lab: {codes: [LOINC/1], where: abnormal}
  coded_late: {codes: [LOINC/1], known: visit_end}
variables:
  taking: {active: pill}
  took: {active: pill, within: 10d}
  pill_days: {days: pill, within: 30d}
  ill: {active: illness}
  ill_days: {days: illness}
  diagnoses: {count: illness}
  admitted: {active: stay}
  bed_days: {days: stay}
  length: {last: stay}
  lab: {last: lab, within: 20d}
  lab_in_stay: {mean: lab, since: stay}
  odd: {count: odd_lab}
  late: {count: coded_late}
accept: {impossible_date: Some ends are drawn before their starts.}
features: {include: ["*"], except: [age, sex, race, ethnicity]}
"""
CONCEPTS = {"Visit/IP": 9201, "Visit/OP": 9202, "RxNorm/1": 1, "ICD10CM/I50": 2, "LOINC/1": 3}
OMOP_TABLES = {
    "visit": ("visit_occurrence", "visit_start", "visit_end"),
    "drug": ("drug_exposure", "drug_exposure_start", "drug_exposure_end"),
    "condition": ("condition_occurrence", "condition_start", "condition_end"),
    "measurement": ("measurement", "measurement", None),
}


def random_events(seed):
    """Events crowded around the index visits: dated or timed, ended or open, in a stay or not."""
    rng, events = np.random.default_rng(seed), []

    def later(time, days):
        day = time + timedelta(days=int(rng.integers(days)))
        return day if rng.random() < 0.4 else day + timedelta(hours=int(rng.integers(1, 9)))

    def add(who, code, domain, time, **more):
        events.append({"who": who, "code": code, "domain": domain, "time": time} | more)
        events[-1]["row"] = len(events)  # So that none is a duplicate.

    start = datetime(2020, 3, 1)
    for who in range(1, 15):
        admitted = later(start, 20)
        left = later(admitted, 15) if rng.random() < 0.7 else None
        add(who, "Visit/IP", "visit", admitted, end=left, visit=who)
        stay = {"visit": who, "setting": "inpatient", "visit_end": left}
        for _ in range(3):
            seen = later(start, 40)
            add(who, "Visit/OP", "visit", seen, end=seen)
            time = later(start, 40)
            end = later(time, 20) if rng.random() < 0.4 else None
            supply = int(rng.integers(1, 30)) if rng.random() < 0.7 else None
            add(who, "RxNorm/1", "drug", time, end=end, days_supply=supply)
            within = stay if rng.random() < 0.5 else {}
            add(who, "ICD10CM/I50", "condition", later(admitted, 3), end=end, **within)
            result = {"value": float(rng.integers(1, 10)), "range_low": 3.0, "range_high": 7.0}
            add(who, "LOINC/1", "measurement", later(admitted, 9), **result, **within)
    return events


def write_omop(folder, frame):
    folder.mkdir()
    people = pd.DataFrame({"person_id": frame.who.unique(), "year_of_birth": 1950})
    people.to_csv(folder / "person.csv", index=False)
    span = {
        "observation_period_start_date": "2019-01-01",
        "observation_period_end_date": "2021-01-01",
    }
    people.assign(**span).to_csv(folder / "observation_period.csv", index=False)
    terms = [(id_, *code.split("/")) for code, id_ in CONCEPTS.items()]
    names = ["concept_id", "vocabulary_id", "concept_code"]
    pd.DataFrame(terms, columns=names).to_csv(folder / "concept.csv", index=False)
    for domain, (table, start, end) in OMOP_TABLES.items():
        rows = frame[frame.domain == domain]
        columns = {
            f"{table}_id": rows.row,
            "person_id": rows.who,
            f"{domain}_concept_id": rows.code.map(CONCEPTS),
            f"{start}_datetime": rows.time,
            f"{end}_datetime": rows.end,
            "visit_occurrence_id": rows.visit,
            "value_as_number": rows.value,
        } | {name: rows[name] for name in ("days_supply", "range_low", "range_high")}
        pd.DataFrame(columns).to_parquet(folder / f"{table}.parquet")
    return "{omop: source}", ("days_supply", "range_low", "range_high", "setting", "visit_end")


def write_meds(folder, frame):
    (folder / "data").mkdir(parents=True)
    names = {"who": "subject_id", "value": "numeric_value", "domain": "table"}
    kept = frame[["row", "who", "code", "domain", "time", "end", "value", "abnormal"]]
    kept.rename(columns=names).to_parquet(folder / "data/0.parquet")
    return "{meds: source, observed_until: 2020-12-31}", ("abnormal",)


def write_exports(folder, frame):
    folder.mkdir()
    tables = []
    for domain, rows in frame.groupby("domain"):
        rows.rename(columns={"end": "ended"}).to_csv(folder / f"{domain}.csv", index=False)
        parts = "value: value, abnormal: abnormal" if domain == "measurement" else "end: ended"
        common = "subject: who, time: time, code: code"
        tables.append(f"{{table: source/{domain}.csv, {common}, domain: {domain}, {parts}}}")
    return f"{{observed_until: 2020-12-31, events: [{', '.join(tables)}]}}", ("abnormal",)


def sent(event, fields):
    """As JSON, with only the fields that the source's own row has."""
    fields = ("code", "domain", "time", "end", "value", *fields)
    kept = {name: value for name, value in event.items() if name in fields}
    return {n: v.isoformat() if isinstance(v, datetime) else v for n, v in kept.items()}


def trained(tmp_path, write, events):
    for event in events:
        if "value" in event:
            event["abnormal"] = not 3 <= event["value"] <= 7
    data, fields = write(tmp_path / "source", pd.DataFrame(events))
    return build_dataset(records_spec(tmp_path, SPEC, data), settings()), fields


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("write", [write_omop, write_meds, write_exports])
def test_a_request_gives_the_variables_of_training(tmp_path, write, seed):
    events = random_events(seed)
    dataset, fields = trained(tmp_path, write, events)
    names = [feature.name for feature in dataset.plan.features]
    expected = dataset.rows.values.select(names).to_pylist()
    constant = [name for name in names if len({row[name] for row in expected}) == 1]
    assert constant == (["length"] if write is write_meds else [])  # MEDS derives no length.
    for id_, values in zip(dataset.rows.id.to_pylist(), expected, strict=True):
        who, time = id_.split("@")
        own = [sent(event, fields) for event in events if event["who"] == int(who)]
        assert from_request(dataset.plan, own, time).values.select(names).to_pylist() == [values]


def test_a_drug_lasts_for_its_days_of_supply_and_must_say_how_long(tmp_path):
    plan = trained(tmp_path, write_omop, random_events(0))[0].plan
    pill = {"code": "RxNorm/1", "domain": "drug", "time": "2020-03-01"}

    def taking(event):
        return from_request(plan, [event], "2020-03-20").values["taking"][0].as_py()

    assert taking(pill | {"days_supply": 30})
    assert not taking(pill | {"days_supply": 5})
    assert not taking(pill | {"end": None, "days_supply": None})
    with pytest.raises(riskops.DataError, match="send `end` or `days_supply`"):
        taking(pill)
    illness = {"code": "ICD10CM/I50", "time": "2020-03-01"}
    remembering_nothing = plan.changed(profile=plan.profile.changed(tables={}))
    with pytest.raises(riskops.DataError, match="Send `domain`"):
        from_request(remembering_nothing, [illness], "2020-03-20")
    assert from_request(plan, [illness], "2020-03-20").values["ill"][0].as_py()
    for spelling in ("Drug", "drug_exposure"):
        with pytest.raises(riskops.DataError, match="send `end` or `days_supply`"):
            taking(pill | {"domain": spelling})
    with pytest.raises(riskops.DataError, match="`domain` must be one of"):
        taking(pill | {"domain": "medicine"})


@pytest.mark.parametrize("write", [write_meds, write_exports])
def test_in_any_format_a_drug_that_does_not_say_when_it_ends_is_refused(tmp_path, write):
    plan = trained(tmp_path, write, random_events(0))[0].plan
    pill = {"code": "RxNorm/1", "domain": "drug", "time": "2020-03-01"}
    with pytest.raises(riskops.DataError, match="send `end`"):
        from_request(plan, [pill], "2020-03-20")
    with pytest.raises(riskops.DataError, match="send `end`"):
        from_request(plan, [pill | {"domain": None}], "2020-03-20")


@pytest.mark.parametrize("write", [write_omop, write_meds, write_exports])
def test_one_event_schema_for_all_is_read_rightly_and_an_overlooked_field_is_refused(
    tmp_path, write
):
    plan = trained(tmp_path, write, random_events(0))[0].plan
    lab = {"code": "LOINC/1", "time": "2020-03-19", "value": 9}
    values = from_request(plan, [lab | {"end": None, "abnormal": True}], "2020-03-20").values
    assert values.select(["lab", "odd"]).to_pylist() == [{"lab": 9, "odd": 1}]
    with pytest.raises(riskops.DataError, match="reads `abnormal`, and no event has it"):
        from_request(plan, [lab], "2020-03-20")
