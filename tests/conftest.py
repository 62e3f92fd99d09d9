import os
import shutil
from pathlib import Path

import pytest

import riskops  # noqa: F401  (turns telemetry off before any test imports a library)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has an empty store of its own, and acts as `author`."""
    monkeypatch.setenv("RISKOPS_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("RISKOPS_USER", "author")
    for name in ("URI", "USERNAME", "PASSWORD"):
        monkeypatch.delenv(f"MLFLOW_TRACKING_{name}", raising=False)
    for name in ("DATABASE_URI", "ACCOUNTS_URI", "LOG_URI", "POLICY"):
        monkeypatch.delenv(f"RISKOPS_{name}", raising=False)
    monkeypatch.delenv("RISKOPS_API_KEY", raising=False)
    return tmp_path / "home"


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets and reference values, which cannot be shipped."""
    folder = os.environ.get("RISKOPS_REFERENCE_DIR")
    if not folder:
        pytest.skip("RISKOPS_REFERENCE_DIR does not name the reference data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def browser():
    """Chromium, through Playwright. Open a context or a page of your own, and close it."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="session")
def postgres():
    """The URI of a PostgreSQL server. Create a database of your own in it."""
    from postgres_support import postgres_server

    with postgres_server() as uri:
        yield uri


@pytest.fixture
def log_uri(postgres):
    """An empty PostgreSQL database."""
    import psycopg

    name = f"log_{os.urandom(6).hex()}"
    with psycopg.connect(postgres, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
    return f"{postgres.rpartition('/')[0]}/{name}"


@pytest.fixture(params=["sqlite", "postgresql"])
def backend(request, monkeypatch):
    """Runs a test with the log, the keys and the alerts in each kind of database."""
    if request.param == "postgresql":
        monkeypatch.setenv("RISKOPS_LOG_URI", request.getfixturevalue("log_uri"))
    return request.param
