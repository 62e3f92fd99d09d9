import json

import jsonschema
import pytest
from ruamel.yaml import YAML
from support import ROOT, write_spec

from riskops import SpecError, check
from riskops.spec import Spec
from riskops.spec.schema import json_schema


def problems(spec):
    with pytest.raises(SpecError) as caught:
        check(spec)
    return [(problem.line, problem.message) for problem in caught.value.problems]


def test_every_mistake_is_reported_once_with_its_line(tmp_path):
    spec = write_spec(
        tmp_path,
        """
        descripton: typo
        outcome:
          window: 30
        algorithm: lightgmb
        validation: {outer: 1, trails: 5}
        variables:
          x: random()
        """,
    )
    assert problems(spec) == [
        (2, "Unknown key `descripton`. Did you mean `description`?"),
        (4, "`30` is not a duration. Write a number with min, h, d, w or y, such as `30d`."),
        (
            5,
            "Expected 'lightgbm', 'xgboost', 'random_forest', 'gradient_boosting', 'linear' or "
            "'mlp', not `lightgmb`. Did you mean `lightgbm`?",
        ),
        (6, "Expected greater than or equal to 2, not `1`."),
        (6, "Unknown key `trails`. Did you mean `trials`?"),
        (8, "`random()` can vary between calls, so an expression cannot use it."),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gates: {g: model.aurok.lower > 0.5}", "Did you mean `auroc`"),
        ("gates: {g: difference.auroc.lower > 0}", "no `difference`"),
        ("gates: {g: model.auroc > 0.5}", "not a number"),
        ("gates: {g: model.auroc.lower}", "true or false"),
        ("variables: {a: b + 1, b: a + 1}", "defined by itself"),
        ("algorithm: {name: linear, params: {penalti: 1}}", "Did you mean `penalty`"),
        ("algorithm: {name: linear, params: {l1_ratio: 2}}", "from 0 to 1"),
        ("algorithm: [linear, linear]", "label"),
        ("thresholds: {t: {top: 0.1, below: 0.2}}", "exactly one"),
        ("thresholds: {t: 20}", "less than 1"),
        ("name: a\nname: b", "already set on line 2"),
        ("features: [*]", "quotes"),
        ("data: {table: 'postgresql://me:secret@db/x'}", "${VAR}"),
        ("variables: {x: !a }", "tag"),
    ],
)
def test_mistakes(tmp_path, text, message):
    [(_, found)] = problems(write_spec(tmp_path, text))
    assert message in found


def test_extends_merges_maps_replaces_lists_and_deletes_with_null(tmp_path):
    parent = write_spec(tmp_path, "thresholds: {low: 0.1, high: 0.5}\nfeatures: [a, b]")
    (tmp_path / "sub").mkdir()
    child = tmp_path / "sub" / "child.yaml"
    child.write_text(
        f"extends: ../{parent.name}\nthresholds: {{low: null, mid: 0.3}}\nfeatures: [c]"
    )
    spec = check(child)
    assert list(spec.thresholds) == ["high", "mid"]
    assert spec.features.include == ("c",)
    assert spec.data.table == str(tmp_path / "rows.csv")


def test_a_circle_of_extends_is_refused(tmp_path):
    (tmp_path / "a.yaml").write_text("extends: b.yaml")
    (tmp_path / "b.yaml").write_text("extends: a.yaml")
    assert "in turn" in problems(tmp_path / "a.yaml")[0][1]


def test_codes_stay_as_typed(tmp_path):
    spec = check(write_spec(tmp_path, "data: {missing: [0389, 250.10, 1E10, No, None]}"))
    assert spec.data.missing == ("0389", "250.10", "1E10", "No", "None")


def test_the_environment_is_not_stored(tmp_path, monkeypatch):
    monkeypatch.setenv("WHERE", "secret")
    spec = check(write_spec(tmp_path, "data:\n  table: ${WHERE}/rows.csv"))
    assert "secret" not in spec.model_dump_json()


def test_an_alias_bomb_is_refused(tmp_path):
    lines = ["a0: &a0 [x, x]"] + [f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]" for i in range(12)]
    assert "Aliases expand" in problems(write_spec(tmp_path, "\n".join(lines)))[0][1]


def test_a_spec_saved_on_windows_reads_the_same(tmp_path):
    file = write_spec(tmp_path, "description: µmol")
    clean = check(file).model_dump()
    text = file.read_text().replace("\n", "\r\n")
    for encoding in ("utf-8-sig", "utf-16"):
        file.write_bytes(text.encode(encoding))
        assert check(file).model_dump() == clean


def test_a_resolved_spec_reads_back_and_meets_the_schema(shared):
    file = shared / "specs" / "readmission-30d.yaml"
    spec = check(file)
    assert Spec.model_validate_json(spec.model_dump_json()).model_dump() == spec.model_dump()
    schema, written = json.loads(json_schema()), YAML(typ="safe").load(file)
    jsonschema.validate(written, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(written | {"featurs": []}, schema)


def test_the_shipped_schema_is_current():
    fix = "python -m riskops.spec.schema > specs/schema.json"
    assert (ROOT / "specs" / "schema.json").read_text() == json_schema(), fix
