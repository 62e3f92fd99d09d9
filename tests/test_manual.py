"""The manual's examples run, and its links lead somewhere."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import jsonschema
import numpy as np
import pytest
import typer
from ruamel.yaml import YAML
from support import ROOT, patients

from riskops.cli import app
from riskops.registry.policy import Policy
from riskops.scores import load_score

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, languages):
    return re.findall(rf"^```({languages})\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.mark.slow
def test_the_first_model_and_the_python_examples_run(tmp_path):
    rows, rng = patients(3000), np.random.default_rng(0)
    rows.assign(
        stay_id=rows.index,
        patient_id=rng.integers(2500, size=3000),
        age=(66 + 12 * rows.a).round(),
        sex=rng.choice(["female", "male"], 3000),
        admissions=rng.poisson(1 + rows.y / 3),
        creatinine=np.exp(rows.b / 4).round(2),
        readmitted=rows.y,
    ).drop(columns=["a", "b", "y"]).to_csv(tmp_path / "stays.csv", index=False)
    environment = {name: value for name, value in os.environ.items() if name != "RISKOPS_HOME"}
    environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
    for language, text in blocks(ROOT / "docs/first-model.md", "sh|yaml"):
        if language == "yaml":
            (tmp_path / text.split()[1]).write_text(text)
        else:
            subprocess.run(["sh", "-ec", text], cwd=tmp_path, env=environment, check=True)
    assert len((tmp_path / "risks.csv").read_text().splitlines()) == 3001
    program = "\n".join(text for _, text in blocks(ROOT / "docs/python.md", "python"))
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment, check=True)


@every_page
def test_commands_use_options_that_exist(page):
    for _, text in blocks(page, "sh"):
        for line in re.findall(r"(?:^| )riskops ([a-z].*)", text.replace("\\\n", " "), re.M):
            command, words = typer.main.get_command(app), shlex.split(line, comments=True)
            while hasattr(command, "commands"):
                command = command.commands[words.pop(0)]
            known = {option for parameter in command.params for option in parameter.opts}
            assert {word for word in words if word.startswith("--")} <= known, line


@every_page
def test_pieces_of_specs_meet_the_schema(page, tmp_path):
    """A block is part of a spec, unless it has the key that marks a policy or a score."""
    schema = json.loads((ROOT / "specs/schema.json").read_text())
    for _, text in blocks(page, "yaml"):
        piece = YAML(typ="safe").load(text)
        if "refuse" in piece:
            Policy.model_validate(piece | {"gates": {n: g for n, g in piece["gates"].items() if g}})
        elif "formula" in piece:
            (tmp_path / "score.yaml").write_text(text)
            load_score("score.yaml", tmp_path)
        else:
            jsonschema.validate(json.loads(json.dumps(piece, default=str)), schema)


def test_every_key_has_a_tooltip():
    schema = json.loads((ROOT / "specs/schema.json").read_text())
    sections = {"spec": schema, **schema["$defs"]}
    fields = ((n, key, f) for n, s in sections.items() for key, f in s["properties"].items())
    assert [(name, key) for name, key, field in fields if not field.get("description")] == []


@every_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
