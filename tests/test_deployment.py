"""docker-compose.yml, validated; and its commands and settings, run as plain processes."""

import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psycopg
import pytest
from postgres_support import postgres_program
from registry_support import bundle_of, password_of, signed_in
from ruamel.yaml import YAML
from support import ROOT, post, settings

import riskops
from riskops.core.processes import LOOPBACK, free_port
from riskops.prediction_log import PredictionLog
from riskops.registry.client import Registry
from riskops.workflows.users import add_user

SERVICES = YAML(typ="safe").load(ROOT / "docker-compose.yml")["services"]
OURS = {"registry": "5000", "endpoints": "3000", "monitor": "8001"}
REQUEST = {"rows": [{"a": 1.0, "b": None, "noise": 0.0, "ward": "west"}]}


@pytest.fixture
def secrets(tmp_path):
    subprocess.run([ROOT / "registry/make-secrets.sh", tmp_path / ".env"], check=True)
    assert (tmp_path / ".env").stat().st_mode & 0o077 == 0
    return dict(line.split("=") for line in (tmp_path / ".env").read_text().split())


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="docker-compose is not installed")
def test_the_file_is_valid_and_needs_its_secrets(secrets):
    command = ["docker-compose", "--env-file", os.devnull, "--profile", "*", "config", "--quiet"]
    subprocess.run(command, cwd=ROOT, env=os.environ | secrets, check=True)
    assert b"make-secrets" in subprocess.run(command, cwd=ROOT, capture_output=True).stderr


@pytest.mark.parametrize("service", SERVICES.values(), ids=SERVICES)
def test_each_service_is_checked_unprivileged_and_on_loopback(service):
    assert service["healthcheck"]["test"]
    assert (
        service.get("user")
        or "\nUSER 10001" in (ROOT / service["build"] / "Dockerfile").read_text()
    )
    assert all(port.startswith("127.0.0.1:") for port in service.get("ports", ()))
    for volume in service.get("volumes", ()):
        assert not volume.startswith("./") or (ROOT / volume.split(":")[0]).exists()


@contextmanager
def deployment(volumes, database, secrets):
    """Start our services. Only host names, ports and the places of volumes are changed."""
    ports = {port: str(free_port()) for port in [*OURS.values(), "8002"]}

    def here(text, service):
        text = re.sub(r"\$\{(\w+)(?::([-?])(.*?))?\}", lambda m: secrets.get(m[1]) or m[3], text)
        text = re.sub(r"postgresql://.*@postgres:5432/riskops", database, text)
        text = re.sub(r"postgresql://.*@log:5432/riskops", f"{database}_log", text)
        text = re.sub(r"\b(registry(?=:)|0\.0\.0\.0)", LOOPBACK, text)
        if not text.startswith("postgresql"):
            text = re.sub(rf"\b({'|'.join(ports)})\b", lambda m: ports[m[1]], text)
        places = dict(volume.split(":")[1::-1] for volume in service["volumes"])
        place = places.get(text)
        return str((ROOT if place.startswith("./") else volumes) / place) if place else text

    with ExitStack() as stack:
        for name in OURS:
            service = SERVICES[name]
            stated = service["environment"] | {"RISKOPS_HOME": "/var/lib/riskops"}
            environment = os.environ | {key: here(text, service) for key, text in stated.items()}
            environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
            command, check = (
                [here(word, service) for word in words]
                for words in (service["command"], service["healthcheck"]["test"][1:])
            )
            process = stack.enter_context(subprocess.Popen(command, env=environment))
            stack.callback(process.terminate)
            deadline = time.monotonic() + 150
            while subprocess.run(check, env=environment, capture_output=True).returncode:
                assert process.poll() is None and time.monotonic() < deadline, name
                time.sleep(0.5)
        yield {name: f"http://{LOOPBACK}:{ports[port]}" for name, port in OURS.items()}


def predicted(urls, key):
    for _ in range(100):
        status, reply = post(f"{urls['endpoints']}/models/test/predict", REQUEST, key)
        if status == 200:
            return reply["predictions"][0]
        time.sleep(0.2)
    raise AssertionError(reply)


@pytest.mark.slow
def test_a_team_deploys_backs_up_and_restores(tmp_path, postgres, secrets, monkeypatch):
    live, restored = (postgres.rpartition("/")[0] + name for name in ("/live", "/restored"))
    with psycopg.connect(postgres, autocommit=True) as connection:
        for name in ("live", "restored", "live_log", "restored_log"):
            connection.execute(f"CREATE DATABASE {name}")
    secrets["ADMIN_PASSWORD"], bundle = password_of("admin"), bundle_of(tmp_path)

    with deployment(tmp_path / "live", live, secrets) as urls:
        with signed_in("admin", urls["registry"]):
            for role in ("engineer", "reviewer"):
                add_user(role, [role], password_of(role))
        with signed_in("engineer", urls["registry"]):
            Registry(settings()).register(bundle)
        with signed_in("reviewer", urls["registry"]):
            riskops.approve("test/1")
            head = riskops.audit().head
        before = predicted(urls, secrets["API_KEY"])

    shutil.copytree(tmp_path / "live", tmp_path / "restored", ignore_dangling_symlinks=True)
    shutil.rmtree(tmp_path / "live")
    for name in ("", "_log"):
        dump = subprocess.check_output([postgres_program("pg_dump"), "-Fc", live + name])
        restore = [postgres_program("pg_restore"), "--dbname", restored + name]
        subprocess.run(restore, input=dump, check=True)

    with deployment(tmp_path / "restored", restored, secrets) as urls:
        assert predicted(urls, secrets["API_KEY"])["risk"] == before["risk"]
        with signed_in("reviewer", urls["registry"]):
            assert not riskops.audit(contains=head).faults
            monkeypatch.setenv("RISKOPS_LOG_URI", f"{restored}_log")
            assert (
                before["prediction_id"]
                in PredictionLog().read("test", 1)["prediction_id"].to_pylist()
            )
