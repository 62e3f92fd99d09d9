"""Whatever a spec or an expression holds, the answer is a result or a clear refusal."""

import json
import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import BASE_SPEC, write_spec

import riskops
from riskops.cohort.program import compile_program
from riskops.core.expressions import references
from riskops.spec.schema import json_schema

seeded = settings(
    derandomize=True, max_examples=300, deadline=None, suppress_health_check=list(HealthCheck)
)
SCHEMA = json.loads(json_schema())
KEYS = sorted({key for part in SCHEMA["$defs"].values() for key in part.get("properties", ())})
WORDS = [
    "",
    "a",
    "1",
    "0.5",
    "-1",
    "30d",
    "nan",
    "inf",
    "1e999",
    "linear",
    "*",
    "a > 1",
    "\0",
    "none",
]
TOKENS = [
    *"()[]{},.:;'\"*+-/<>=!$?#@\\\n\0é",
    *("a", "t", "1", "1e999", "NULL", "--", "/*", "::", "->", "CASE", "WHEN", "THEN", "END", "IN"),
    *("SELECT", "FROM", "UNION", "AS", "CAST", "INT", "abs", "lambda", "INTERVAL", "ORDER BY"),
]
values = st.recursive(
    st.none() | st.sampled_from(WORDS),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3)
    ),
    max_leaves=5,
)


@seeded
@given(st.sampled_from([*SCHEMA["properties"]]), values)
def test_any_value_under_any_key(tmp_path, key, value):
    with suppress(riskops.SpecError):
        assert riskops.check(write_spec(tmp_path, f"{key}: {json.dumps(value)}")).outcome.window


@seeded
@given(
    st.integers(0, len(BASE_SPEC)), st.binary(max_size=3) | st.sampled_from(TOKENS).map(str.encode)
)
def test_any_damage_to_a_file(tmp_path, place, damage):
    (tmp_path / "spec.yaml").write_bytes(
        BASE_SPEC.encode()[:place] + damage + BASE_SPEC.encode()[place:]
    )
    with suppress(riskops.SpecError):
        assert riskops.check(tmp_path / "spec.yaml").outcome.window


@seeded
@given(st.lists(st.sampled_from(TOKENS), min_size=1, max_size=6).map(" ".join))
def test_any_expression(text):
    try:
        references(text)
    except ValueError:
        return
    program, faults = compile_program({"x": text}, {"a": "number", "t": "text"})
    assert len(program.steps) + len(faults) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits on memory")
def test_input_past_each_limit_is_refused_within_a_gigabyte_and_ten_cpu_seconds(tmp_path):
    bomb = ["a0: &a0 [x, x]"] + [f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]" for i in range(30)]
    files = {
        "large": "a: " + "x" * 10_000_000,
        "aliases": "\n".join(bomb),
        "circular": "a: &a [*a]",
        "nested": "a: " + "[" * 50_000 + "]" * 50_000,
        "deep": BASE_SPEC + f"variables: {{x: {'1 + ' * 4000}1}}",
        "brackets": BASE_SPEC + f"variables: {{x: {'(' * 4000}1{')' * 4000}}}",
        "fanned": json.dumps(
            {
                "name": "fanned",
                "data": {"omop": "cdm"},
                "concepts": {"set": {"members": {f"m{i}": ["a"] for i in range(1500)}}},
                "variables": {"v": {"any": "set", "within": [f"{i + 1}d" for i in range(1500)]}},
                "cohort": {"index": {"event": "visit"}},
                "outcome": {"event": "death", "window": "1y"},
                "features": ["*"],
                "algorithm": "linear",
            }
        ),
        **{f"chain{i}": f"extends: [chain{i + 1}.yaml, chain{i + 1}.yaml]" for i in range(40)},
    }
    for name, text in files.items():
        (tmp_path / f"{name}.yaml").write_text(text)
    script = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
from riskops.cli import main
main()"""
    specs = [f"{name}.yaml" for name in list(files)[:8]]
    command = [sys.executable, "-c", script, "check", *specs, "--json"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1, result.stderr[-500:]
    for spec in json.loads(result.stdout)["specs"]:
        assert "limit" in spec["problems"][0]["message"], spec["file"]
