import pandas as pd
import pytest
from support import patients

import riskops


def drafted(data, folder, **options):
    riskops.init(data, folder / "draft.yaml", **options)
    return riskops.check(folder / "draft.yaml")


@pytest.mark.parametrize("file", ["a.csv", "a b.tsv.gz", "a.parquet", "a.xlsx"])
def test_a_draft_can_be_planned_whatever_the_columns_are_called(tmp_path, file):
    rows = patients(400).rename(columns={"a": "LOINC:2160-0", "b": "null", "y": "died, #1: 'x'"})
    rows = rows.assign(
        patient_id=rows.index // 2, lab=[">6", *"1234"] * 80, note=rows.index.map("n{}".format)
    )
    save = {"xlsx": rows.to_excel, "parquet": rows.to_parquet}.get(file.split(".")[-1], rows.to_csv)
    save(tmp_path / file, index=False, **({"sep": "\t"} if "tsv" in file else {}))
    spec = drafted(tmp_path / file, tmp_path)
    plan = riskops.plan(spec)
    assert spec.data.subject == "patient_id"
    assert plan.features == ("lab", "LOINC:2160-0", "noise", "null", "ward")
    assert plan.events == rows["died, #1: 'x'"].sum()


def test_other_outcomes_and_their_times_are_future_and_plan_flags_any_that_slip(shared, tmp_path):
    file = shared / "data/framingham/framingham.csv.gz"
    future = set(drafted(file, tmp_path, outcome="cvd").data.future)
    columns = pd.read_csv(file, nrows=1).columns
    events = {"DEATH", "ANGINA", "HOSPMI", "MI_FCHD", "ANYCHD", "STROKE", "CVD", "HYPERTEN"}
    assert future == events | set(columns[columns.str.startswith("TIME")])
    (tmp_path / "slipped.yaml").write_text("extends: draft.yaml\ndata: {future: null}")
    warnings = riskops.plan(tmp_path / "slipped.yaml").warnings
    assert {text.split("`")[1] for text in warnings if "leak" in text} == future - {"CVD"}


def test_an_existing_file_is_not_overwritten(tmp_path):
    (tmp_path / "draft.yaml").write_text("mine")
    with pytest.raises(riskops.RiskopsError, match="exists"):
        drafted(tmp_path / "rows.csv", tmp_path)


def test_a_draft_for_an_omop_folder_can_be_planned(tmp_path):
    riskops.synth(tmp_path / "cdm", patients=600)
    plan = riskops.plan(drafted(tmp_path / "cdm", tmp_path))
    assert plan.events
    assert any(name.startswith("dx_") for name in plan.features)


def test_a_draft_keeps_a_capped_age_and_marks_what_came_later(tmp_path):
    rows = patients(400).assign(age=[">89", *range(30, 69)] * 10)
    later = {name: rows.noise.abs() for name in ("length_of_stay", "d.time", "total_cost")}
    rows.assign(**later).to_csv(tmp_path / "rows.csv", index=False)
    spec = drafted(tmp_path / "rows.csv", tmp_path)
    assert set(spec.data.future) == {*later, "y"}
    assert riskops.extract(spec).age.max() == 89


def test_a_draft_for_meds_can_be_planned(tmp_path):
    riskops.synth(tmp_path / "meds", patients=600, form="meds")
    spec = drafted(tmp_path / "meds", tmp_path)
    assert spec.data.meds
    assert riskops.plan(spec).events


def test_a_draft_for_raw_exports_finds_each_part(tmp_path):
    tables = {
        "people": "MRN,DOB,Died,Sex\n1,1950-01-01,,F\n",
        "admissions": "MRN,Admitted,Discharged\n1,2020-03-01,2020-03-05\n1,2020-03-20,2020-03-22\n",
        "labs": "MRN,Drawn At,Reported,Test,Result,Unit\n1,2020-03-04,2020-03-05,creat,1.4,mg/dL\n",
        "wards": "ward,floor\neast,1\n",
    }
    (tmp_path / "raw").mkdir()
    for name, text in tables.items():
        (tmp_path / f"raw/{name}.csv").write_text(text)
    spec = drafted(tmp_path / "raw", tmp_path)
    labs = spec.data.events[1]
    assert (labs.time, labs.known, labs.value) == ('"Drawn At"', "Reported", "Result")
    assert spec.data.patients.death == "Died"
    assert riskops.extract(spec).outcome.tolist() == [1, 0]
