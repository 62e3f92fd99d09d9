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
    assert plan.features == ("LOINC:2160-0", "noise", "null", "ward")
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
