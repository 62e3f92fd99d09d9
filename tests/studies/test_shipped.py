"""The shipped specs, `init --from` and `--data`."""

import shutil
import subprocess
import sys
import zipfile

import pytest
from support import ROOT, patients, write_spec

import riskops
from riskops.spec.shipped import shipped


@pytest.mark.parametrize("name", shipped())
def test_a_draft_from_a_study_is_that_study_in_one_file(name, tmp_path):
    ignored = shutil.ignore_patterns("records", "data")
    folder = shutil.copytree(ROOT / "specs", tmp_path / "specs", ignore=ignored)
    draft = riskops.init(out=folder / "mine.yaml", study=name)
    stated = riskops.check(folder / f"{name}.yaml")
    assert stated.name == name
    assert riskops.check(folder / "mine.yaml").model_dump() == stated.model_dump()
    assert "extends" not in draft
    assert "--data" in draft.split("\nname:")[0]


def test_an_unknown_study_is_answered_with_the_list():
    with pytest.raises(riskops.RiskopsError, match="\n  perform\n"):
        riskops.init(study="../pyproject")


@pytest.mark.skipif(not shutil.which("uv"), reason="uv builds the wheel")
def test_a_wheel_holds_the_specs(tmp_path):
    subprocess.run(["uv", "build", "--quiet", "--wheel", "-o", tmp_path, ROOT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
    code = "from riskops.spec.shipped import *; print(shipped()['gusto'], standalone('perform'))"
    said = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path / "installed")
    assert said.decode().startswith(str(tmp_path / "installed/riskops/specs/gusto.yaml"))
    assert "LOINC/2093-3" in said.decode()


def test_other_data_takes_its_own_sites_along_and_leaves_absent_ones_out(tmp_path):
    text = """
    features: [a, b]
    cohort: {development_only: {home: ward <> 'west'}}
    validation:
      external:
        west: {table: rows.csv, cohort: {development_only: {away: ward = 'west'}}}
        gone: {table: gone.csv}
    """
    spec, rows = write_spec(tmp_path, text), patients()
    rows.to_csv(mine := tmp_path / "mine.csv", index=False)
    home = (rows.ward != "west").sum()
    assert riskops.plan(spec, mine).rows == len(riskops.extract(spec, mine)) == home
    trained = riskops.train(spec, data=mine)
    assert {n: site.rows for n, site in trained.evidence.external.items()} == {
        "west": len(rows) - home
    }
    assert any("`gone` was left out" in warning for warning in trained.warnings)


def test_other_data_keeps_passwords_out_and_asks_for_its_facts(tmp_path):
    with pytest.raises(riskops.DataError, match="VAR") as refusal:
        riskops.check(shipped()["perform"], "postgresql://me:secret@127.0.0.1/cdm")
    assert "secret" not in str(refusal.value)
    (tmp_path / "person.csv").touch()
    with pytest.raises(riskops.DataError, match=r"your own census\.csv"):
        riskops.check(shipped()["ascvd-ehr"], tmp_path)


@pytest.mark.parametrize(
    ("name", "file", "rows", "events"),
    [
        ("readmission-30d", "diabetes130/diabetic_data", 99_343, 11_314),
        ("elective-surgery", "surgery_timing/surgery_timing", 32_001, 138),
        ("gusto", "gusto/gusto", 40_830 - 23_034, 1286),
        ("framingham", "framingham/framingham", 2854, 325),
    ],
)
def test_real_data_gives_its_cohort(shared, name, file, rows, events):
    plan = riskops.plan(shipped()[name], shared / f"data/{file}.csv.gz")
    assert (plan.rows, plan.events) == (rows, events)
