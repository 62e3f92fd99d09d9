"""Every public function documents its arguments and errors, with an example that runs."""

import doctest
import inspect
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from support import patients

import riskops
from riskops.core.processes import free_port

SPEC = """
name: readmission
data: {table: stays.csv, id: stay, time: discharged}
outcome: {event: readmitted = 1, window: 30d}
features: [age, creatinine]
algorithm: linear
validation: {outer: 3, inner: 2, trials: 2}
"""
FUNCTIONS = [name for name in dir(riskops) if name.islower()]
SLOW = ("demo", "serve", "up", "watch")


def stays(seed):
    rows = patients(1500, seed)
    columns = {
        "stay": rows.index + 10_000 * seed,
        "discharged": "2024-03-01",
        "age": (66 + 10 * rows.a).round(),
        "creatinine": np.exp(rows.b / 4).round(2),
        "readmitted": rows.y,
    }
    return pd.DataFrame(columns)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """The examples' folder. Versions 1 and 2 are approved, 3 is not, and an alert is open."""
    folder = tmp_path_factory.mktemp("project")
    stays(0).to_csv(folder / "stays.csv", index=False)
    stays(1).to_csv(folder / "other_site.csv", index=False)
    (folder / "readmission.yaml").write_text(SPEC)
    author, reviewer = (riskops.Settings(folder / ".riskops", u) for u in ("author", "reviewer"))
    for _ in range(3):
        riskops.train(folder / "readmission.yaml", settings=author)
    for number in (1, 2):
        riskops.approve(f"readmission/{number}", settings=reviewer)
    in_other_units = stays(2).assign(creatinine=lambda rows: rows.creatinine * 88)
    riskops.predict("readmission", in_other_units, as_of="2024-03-01", settings=author)
    riskops.monitor("readmission", settings=author)
    return folder


def run_examples(documented):
    # The examples name ports, which another program on this machine may hold.
    text = re.sub(r"\b[358]4[5-7]\d\b", free_ports(), inspect.getdoc(documented))
    names = {"riskops": riskops, "pd": pd} | vars(inspect.getmodule(documented))
    examples = doctest.DocTestParser().get_doctest(text, names, documented.__name__, None, 0)
    result = doctest.DocTestRunner().run(examples)
    assert result.attempted and not result.failed


def free_ports():
    ports = {}
    return lambda stated: ports.setdefault(stated[0], str(free_port()))


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[pytest.mark.slow] * (n in SLOW)) for n in FUNCTIONS]
)
def test_a_function_is_documented_and_its_example_runs(name, project, tmp_path, monkeypatch):
    function = getattr(riskops, name)
    text = inspect.getdoc(function)
    described = re.findall(r"^    \*{0,2}(\w+): ", text.split("Args:")[1].split("\n\n")[0], re.M)
    assert described == list(inspect.signature(function).parameters)
    assert "\nRaises:\n" in text
    monkeypatch.chdir(shutil.copytree(project, tmp_path / "project"))
    monkeypatch.delenv("RISKOPS_HOME")
    run_examples(function)


def test_the_settings_example_runs():
    run_examples(riskops.Settings)
