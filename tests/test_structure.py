"""Rules of the source tree that import-linter cannot state."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter

import pytest
from support import ROOT, patients, write_spec

import riskops

SOURCE = ROOT / "src"
TREES = {
    ".".join(file.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        file.read_text()
    )
    for file in SOURCE.rglob("*.py")
}


def type_names(tree):
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            name = getattr(target, "id", "")
            if name[:1].isupper() and not name.isupper():
                yield name


def test_a_type_name_has_one_meaning():
    modules = defaultdict(list)
    for module, tree in TREES.items():
        for name in type_names(tree):
            modules[name].append(module)
    assert {name: where for name, where in modules.items() if len(where) > 1} == {}


def test_no_modules_import_each_other_even_late_or_for_types():
    def imported(tree):
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom):
                for name in (f"{node.module}.{alias.name}" for alias in node.names):
                    yield name if name in TREES else node.module

    graph = {module: set(imported(tree)) - {module} for module, tree in TREES.items()}
    TopologicalSorter(graph).prepare()


def test_only_the_settings_read_the_environment():
    def reads(tree):
        for node in ast.walk(tree):
            if isinstance(node, ast.Call | ast.Subscript | ast.BinOp):
                text = ast.unparse(node)
                is_set = isinstance(getattr(node, "ctx", None), ast.Store)
                starts = ("os.environ.get(", "os.environ[", "os.environ |", "os.getenv(")
                yield text.startswith(starts) and not is_set

    assert [name for name, tree in TREES.items() if any(reads(tree))] == ["riskops.core.settings"]


def test_one_process_holds_two_stores(tmp_path, home):
    one, other = (riskops.Settings(home=tmp_path / name, user=name) for name in ("one", "other"))
    spec = write_spec(tmp_path, "data: {table: '${ROWS}'}", patients(400))
    with pytest.raises(riskops.RiskopsError, match="ROWS"):
        riskops.train(spec, settings=one)
    one = riskops.Settings(one.home, "one", variables={"ROWS": str(tmp_path / "rows.csv")})
    assert riskops.train(spec, settings=one).report.is_relative_to(one.home)
    riskops.train(write_spec(tmp_path, "name: second"), settings=other)
    listed = [riskops.models(settings=s)[["name", "author"]].values.tolist() for s in (one, other)]
    assert listed == [[["test", "one"]], [["second", "other"]]]
    assert not home.exists()
