"""The rules and the ledger, in the embedded store."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from unittest import mock

import mlflow
import pandas as pd
import pytest
from registry_support import IMPOSSIBLE, acting, password_of, sealed_file, signed_in, variant
from support import patients, settings, write_spec
from typer.testing import CliRunner

import riskops
from riskops import RefusedError, RiskopsError, SpecError
from riskops.cli import app
from riskops.registry.client import Registry, Standing
from riskops.workflows.users import add_user, remove_user, set_roles


@pytest.fixture
def register(trained, monkeypatch):
    """Registers as `author`. The test itself acts as `reviewer`."""
    monkeypatch.setenv("RISKOPS_USER", "reviewer")

    def register(**changes):
        with acting("author"):
            return Registry(settings()).register(variant(trained, **changes))

    return register


def client(home):
    return mlflow.MlflowClient(f"sqlite:///{home}/mlflow.db", f"sqlite:///{home}/mlflow.db")


def load_pyfunc(home):
    with mock.patch.dict(os.environ, MLFLOW_TRACKING_URI=f"sqlite:///{home}/mlflow.db"):
        return mlflow.pyfunc.load_model("models:/test@champion")


def sql(home, script):
    with closing(sqlite3.connect(home / "mlflow.db")) as database:
        database.executescript(script)


def interval(lower, upper):
    return {"estimate": (lower + upper) / 2, "lower": lower, "upper": upper}


def test_the_author_cannot_approve_even_a_copy_that_another_registered(register):
    copy = Registry(settings()).load(register())
    with acting("accomplice"):
        Registry(settings()).register(copy)
    for version in ("test/1", "test/2"):
        with acting("AUTHOR"), pytest.raises(RefusedError, match="its author"):
            riskops.approve(version)
    assert riskops.approve("test/01").approver == "reviewer"
    actions = [entry.action for entry in riskops.audit().entries]
    assert actions == ["registered", "registered", "refused", "refused", "approved"]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"gates": IMPOSSIBLE}, "its own gate `near perfect`"),
        ({"model": {"auroc": interval(0.54, 0.7)}}, "better than chance"),
        ({"model": {"oe_ratio": interval(1.3, 1.6)}}, "too high or low"),
        ({"model": {"calibration_slope": interval(0.5, 0.7)}}, "too extreme"),
        ({"record": {"marks": ["synthetic_data"]}}, "synthetic"),
        ({"record": {"marks": ["quick"]}}, "cut down"),
        ({"record": {"marks": ["uncorrected_sampling"]}}, "prevalence"),
    ],
)
def test_what_the_default_policy_refuses(register, home, changes, reason):
    register(**changes)
    with pytest.raises(RefusedError, match=reason):
        riskops.approve("test/1")
    assert Registry(settings()).standings() == {"test": Standing()}
    assert "Cannot be approved" in client(home).get_model_version("test", "1").description


def test_wide_intervals_are_not_clear_miscalibration(register):
    register(model={"oe_ratio": interval(0.6, 1.7), "calibration_slope": interval(0.3, 1.2)})
    assert riskops.approve("test/1").aliases == ("champion",)


def test_rollback_walks_back_under_the_policy_as_it_stands(register, home):
    for _ in range(4):
        riskops.approve(str(register()))
    riskops.withdraw("test/2")
    assert riskops.rollback("test", "too many alerts").number == 3
    (home / "policy.yaml").write_text("gates: {stricter: model.auroc.lower > 0.99}")
    with pytest.raises(RefusedError, match="stricter"):
        riskops.rollback("test")
    (home / "policy.yaml").unlink()
    assert riskops.rollback("test").number == 1
    with pytest.raises(RefusedError, match="no earlier"):
        riskops.rollback("test")
    assert riskops.models().status.tolist() == ["approved", "withdrawn", *["rolled back"] * 2]
    assert client(home).get_registered_model("test").aliases == {"champion": 1}


@pytest.mark.parametrize(
    "text", ["gate: {}", "gates: {a: model.aurc.lower > 0}", "refuse: [x]", ""]
)
def test_a_mistake_in_the_policy_approves_nothing(register, home, text):
    register()
    (home / "policy.yaml").write_text(text)
    with pytest.raises(SpecError, match=r"policy\.yaml:1"):
        riskops.approve("test/1")


def test_rejection_withdrawal_and_the_challenger(register):
    first, second = register(), register()
    riskops.approve("test/1")
    riskops.challenge("test/2")
    assert Registry(settings()).standings() == {"test": Standing(first, second)}
    with pytest.raises(RefusedError, match="it is the champion"):
        riskops.reject("test/1", "no")
    with pytest.raises(RiskopsError, match="needs a reason"):
        riskops.reject("test/2", " ")
    riskops.reject("test/2", "wrong cohort")
    with pytest.raises(RefusedError, match=r"reviewer rejected it \(wrong cohort\)"):
        riskops.approve("test/2")
    assert riskops.withdraw("test").approver is None
    assert Registry(settings()).standings()["test"].withdrawn == (1,)
    assert Registry(settings()).standings() == {"test": Standing()}


@pytest.mark.parametrize("name", ["model.json", "evidence.json", "report.html", "new.txt"])
def test_altered_files_are_never_loaded_or_approved(register, home, name):
    version, registry = register(), Registry(settings())
    riskops.approve("test/1")
    assert registry.standings()["test"].champion == version
    with sealed_file(home, version, name).open("ab") as file:
        file.write(b" ")
    assert registry.standings()["test"].champion is None
    for action in (riskops.load, riskops.approve):
        with pytest.raises(RefusedError, match="changed"):
            action("test/1")
    with pytest.raises(RefusedError, match="changed"):
        load_pyfunc(home)
    assert riskops.audit().faults == ["The files of test/1 have changed since it was registered."]


def test_an_alias_moved_by_stock_mlflow_serves_nothing_new(register, home):
    register(), register()
    riskops.approve("test/1")
    client(home).set_registered_model_alias("test", "champion", "2")
    client(home).set_model_version_tag("test", "2", "riskops.approver", "reviewer")
    assert Registry(settings()).standings()["test"].champion is None
    with pytest.raises(RefusedError, match="outside riskops"):
        riskops.load("test")
    assert "on version 2 in MLflow, but on 1" in riskops.audit().faults[0]
    riskops.approve("test/1")
    assert not riskops.audit().faults
    client(home).create_model_version("test", "elsewhere")
    assert register().number == 4
    assert riskops.audit().faults == ["test/3 is in MLflow only."]


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ("UPDATE riskops_ledger SET actor = 'other' WHERE position = 1", "Entry 1 .* changed"),
        ("DELETE FROM riskops_ledger WHERE position = 2", "Entry 2 .* missing"),
        ("DELETE FROM riskops_ledger WHERE position = 3", "cut short"),
    ],
)
def test_a_changed_ledger_is_found(register, home, change, fault):
    register(), register()
    riskops.approve("test/1")
    head = riskops.audit().head
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        sql(home, change)
    sql(home, f"DROP TRIGGER riskops_no_update; DROP TRIGGER riskops_no_delete; {change}")
    assert pd.Series(riskops.audit(contains=head).faults).str.contains(fault).any()
    with pytest.raises(RiskopsError):
        riskops.load("test")


def test_a_newer_schema_is_refused(home):
    Registry(settings())
    sql(home, "UPDATE riskops_registry_version SET version_num = '0099'")
    with pytest.raises(RiskopsError, match=r"revision 0099.*Upgrade"):
        Registry(settings())


def test_once_there_are_accounts_an_asserted_name_does_nothing(register, trained):
    register()
    add_user("reviewer", ["viewer"], password_of("reviewer"))
    with pytest.raises(RefusedError, match="sign in"):
        riskops.approve("test/1")
    with pytest.raises(RefusedError, match="sign in"):
        register()
    with signed_in("reviewer"), pytest.raises(RefusedError, match="role reviewer"):
        riskops.approve("test/1")
    set_roles("reviewer", ["reviewer"])
    with signed_in("reviewer"):
        assert riskops.approve("test/1").decided.signed_in
    remove_user("reviewer")
    with signed_in("reviewer"), pytest.raises(RefusedError, match="password"):
        riskops.withdraw("test")
    with pytest.raises(RefusedError, match="sign in"):
        riskops.withdraw("test")


def test_attachments_change_nothing_sealed_and_are_all_kept(register, home):
    version, registry = register(), Registry(settings())
    for content in (b"first", b"second", b"second"):
        registry.attach(version, "site-b.json", content)
    assert registry.attachments(version) == {"site-b.json": b"second"}
    assert len(client(home).list_artifacts(version.run, "attached")) == 2
    assert "riskops.attached.site-b.json" in client(home).get_model_version("test", "1").tags
    assert not riskops.audit().faults
    with pytest.raises(RiskopsError, match="name"):
        registry.attach(version, "../model/riskops/model.json", b"")


def test_the_description_compares_and_keeps_text_as_text(register, home):
    riskops.approve(str(register()))
    register(description="<b>x</b> | [y](z)", calibration="none")
    page = client(home).get_model_version("test", "2").description
    assert "Champion, version 1 (unpaired)" in page
    assert "|calibration|auto|none|" in page
    assert "<b>" not in page
    assert "[y]" not in page
    register(gates={f"gate {n} {'*' * 80}": "rows > 0" for n in range(30)})
    page = client(home).get_model_version("test", "3").description
    assert len(page) <= 5000
    assert "To approve" in page


def test_a_moved_store_goes_on_working(register, home, tmp_path, monkeypatch):
    riskops.approve(str(register()))
    moved = shutil.move(home, tmp_path / "new place")
    monkeypatch.setenv("RISKOPS_HOME", str(moved))
    risks = riskops.load("test").predict(patients(20)).risk
    register()
    pyfunc = load_pyfunc(moved)
    assert pyfunc.predict(patients(20)).tolist() == risks.tolist()


def test_the_commands(register, tmp_path):
    def cli(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        return result.stdout

    for version in (register(), register()):
        assert json.loads(cli("approve", version, "--json"))["aliases"] == ["champion"]
    assert "test/1 is the champion again" in cli("rollback", "test")
    assert "rejected" in cli("reject", "test/2", "--reason", "=1+1")
    assert "shown only now" in cli("users", "add", "kim", "--role", "viewer")
    assert "kim: viewer" in cli("audit")
    assert "Verified" in cli("audit", "test", "--out", tmp_path / "ledger.csv")
    assert pd.read_csv(tmp_path / "ledger.csv").reason.iloc[-1] == "'=1+1"


def test_reproduce_tells_whether_data_and_evidence_match(tmp_path):
    trained = riskops.train(write_spec(tmp_path, rows=patients(400)), quick=True)
    assert "its validation was cut down, which the policy refuses" in trained.objections
    same = riskops.reproduce("test/1")
    assert (same.data_matches, same.evidence_matches) == (True, True)
    patients(400, seed=1).to_csv(tmp_path / "rows.csv", index=False)
    other = riskops.reproduce("test/1")
    assert (other.data_matches, other.evidence_matches) == (False, False)
    assert "model.auroc.estimate" in other.differences
    assert len(riskops.models()) == 1
