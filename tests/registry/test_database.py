"""One consistent champion, whatever happens at once or is cut short, on both databases."""

import json
import signal
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

import mlflow
import psycopg
import pytest
from registry_support import password_of, signed_in, variant
from support import settings

import riskops
from riskops.core.processes import LOOPBACK, free_port
from riskops.registry.client import Registry
from riskops.registry.database import MIGRATIONS
from riskops.registry.launch import registry_server
from riskops.registry.mlflow.schema import SHIPPED, sqlite_statements
from riskops.registry.service import RegistryService
from riskops.registry.state import User
from riskops.registry.storage import Storage
from riskops.workflows.users import add_user

KILLED_AT = """
import os, signal, sys
import riskops
from riskops.registry.mlflow import sync
from riskops.registry.client import Registry
sync.sync_version = lambda *_: os.kill(os.getpid(), signal.SIGKILL)  # Just before the commit.
registry = Registry(riskops.Settings.from_environment())
if sys.argv[1] == "approve":
    registry.decide("approve", "test/2")
else:
    registry.register(registry.load(registry.resolve("test/1")))
"""


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, monkeypatch):
    if request.param == "postgresql":
        server, name = request.getfixturevalue("postgres"), f"registry_{uuid.uuid4().hex}"
        with psycopg.connect(server, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        monkeypatch.setenv("RISKOPS_DATABASE_URI", f"{server.rpartition('/')[0]}/{name}")
    return request.param


def service(user):
    return RegistryService(Storage(settings()), lambda: User(user, signed_in=False))


def test_races_and_kills_leave_one_consistent_champion(database, trained, monkeypatch):
    with ThreadPoolExecutor(4) as pool:
        versions = list(
            pool.map(lambda _: service("author").register(variant(trained).files), range(4))
        )
        assert sorted(version.number for version in versions) == [1, 2, 3, 4]
        list(pool.map(lambda v: service("reviewer").decide("approve", str(v)), versions * 2))
    audit = riskops.audit()
    assert (len(audit.entries), audit.faults) == (12, [])
    assert Registry(settings()).resolve("test").number == audit.entries[-1].version

    uri = Storage(settings()).database.uri
    run = mlflow.MlflowClient(uri, uri).get_run(versions[0].run)
    assert (run.info.user_id, run.info.status) == ("author", "FINISHED")
    assert run.data.metrics["model.auroc"] == trained.evidence.model["auroc"].estimate
    assert run.to_proto().data.params

    monkeypatch.setenv("RISKOPS_USER", "reviewer")
    riskops.approve("test/1")
    before = riskops.audit()
    for step in ("approve", "register"):
        assert subprocess.run([sys.executable, "-c", KILLED_AT, step]).returncode == -signal.SIGKILL
        assert riskops.audit() == before
    assert Registry(settings()).resolve("test").number == 1
    client = mlflow.MlflowClient(uri, uri)
    abandoned = client.get_model_version("test", "5")
    assert abandoned.tags == {"riskops.status": "incomplete"}
    with pytest.raises(riskops.RiskopsError, match="no version `5`"):
        riskops.approve("test/5")
    assert Registry(settings()).register(variant(trained)).number == 6
    assert {int(v.version) for v in client.search_model_versions()} == {1, 2, 3, 4, 6}
    assert client.get_run(abandoned.run_id).info.status == "FAILED"
    assert not riskops.audit().faults


def test_a_database_of_0_1_0_is_backed_up_and_one_of_an_older_mlflow_refused(database, trained):
    def execute(statement):
        with storage.transaction(writing=True) as connection:
            result = connection.exec_driver_sql(statement)
            return result.all() if result.returns_rows else None

    Registry(settings()).register(trained)
    storage, before = Storage(settings()).database, riskops.audit()
    execute("DROP TABLE riskops_registry_version")  # All that 0.1.0 lacks.
    [(revision,)] = execute("SELECT version_num FROM alembic_version")
    for other, message in (("451aebb31d03", "mlflow db upgrade"), ("unknown", "newer MLflow")):
        execute(f"UPDATE alembic_version SET version_num = '{other}'")
        with pytest.raises(riskops.RiskopsError, match=message):
            riskops.models()
    execute(f"UPDATE alembic_version SET version_num = '{revision}'")
    assert riskops.audit() == before
    if database == "sqlite":
        assert len(MIGRATIONS.backups(settings())) == 1
    else:
        [(copy,)] = execute("SELECT tablename FROM pg_tables WHERE tablename ~ 'ledger_before'")
        assert execute(f"SELECT hash FROM {copy}") == [(before.head,)]


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_the_server_on_postgresql(database, trained, postgres, monkeypatch):
    monkeypatch.setenv("RISKOPS_ACCOUNTS_URI", postgres)
    for user, role in (("author", "engineer"), ("reviewer", "reviewer"), ("endpoint", "service")):
        add_user(user, [role], password_of(user))
    with registry_server(LOOPBACK, port := free_port(), settings()):
        url = f"http://{LOOPBACK}:{port}"
        with signed_in("author", url):
            registered = Registry(settings()).register(variant(trained, description="é" * 9000))
            with pytest.raises(ValueError), Registry(settings()).start_run("test"):
                raise ValueError("Jane Doe")
            runs = mlflow.MlflowClient(url, url).search_runs([registered.experiment])
            assert [run.info.status for run in runs] == ["FAILED", "FINISHED"]
            assert "Jane" not in str(runs)
            with Registry(settings()).start_run("test") as run:
                assert run.register(variant(trained), {}).number == 2
        with signed_in("reviewer", url):
            riskops.approve("test/1")
        with signed_in("endpoint", url):
            registry = Registry(settings())
            assert registry.load(registry.standings()["test"].champion).digest == registered.digest
            registry.attach(registered, "alert.json", b"{}")
    with pytest.raises(riskops.RiskopsError, match="did not answer"):
        registry.standings()
    for change in ("DELETE FROM riskops_ledger", "TRUNCATE riskops_ledger"):
        with (
            pytest.raises(riskops.RiskopsError, match="append-only"),
            Storage(settings()).database.transaction(writing=True) as connection,
        ):
            connection.exec_driver_sql(change)


def test_the_shipped_tables_are_what_mlflows_migrations_make():
    def parts(statements):  # The order of a table's constraints varies from run to run.
        return sorted(sorted(text.replace(",", " ").split()) for text in statements)

    shipped = json.loads(SHIPPED.read_bytes())[version("mlflow")]
    assert parts(shipped) == parts(sqlite_statements())
