"""The real servers, as `riskops up` runs them: in a browser, over REST and from the library."""

import json
import os
import signal
import subprocess
import sys
import time
import uuid
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import mlflow
import psutil
import pytest
import requests
from playwright.sync_api import expect
from registry_support import IMPOSSIBLE, acting, password_of, sealed_file, signed_in, variant
from support import patients, post, settings

import riskops
from riskops.core.processes import free_port
from riskops.registry.client import Registry
from riskops.registry.mlflow.routes import classify
from riskops.workflows.users import add_user

USERS = {"author": ["engineer", "reviewer"], "reviewer": ["reviewer"], "viewer": ["viewer"]}
KEY = "a-key-for-this-test"
expect.set_options(timeout=30_000)


@dataclass
class Site:
    home: Path
    url: str
    endpoint: str

    def register(self, bundle, name, **changes):
        with signed_in("author", self.url):
            return Registry(settings()).register(variant(bundle, name=name, **changes))

    def rest(self, user, method, path, **body):
        place = {"params" if method == "GET" else "json": body}
        url = self.url + (path if path.startswith("/") else f"/api/2.0/mlflow/{path}")
        return requests.request(method, url, auth=(user, password_of(user)), **place)

    def served(self, name):
        row = {"a": 0.1, "b": 0.2, "noise": 0, "ward": "east"}
        return post(f"{self.endpoint}/models/{name}/predict", {"rows": [row]}, KEY)[1].get(
            "version"
        )


def wait_until(condition, seconds=15):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.fixture(scope="module")
def site(tmp_path_factory, trained):
    home, ports = tmp_path_factory.mktemp("site"), (free_port(), free_port())
    variables = {"RISKOPS_HOME": str(home), "RISKOPS_API_KEY": KEY}
    with mock.patch.dict(os.environ, variables), acting("author"):
        os.environ.pop("MLFLOW_TRACKING_URI", None)
        Registry(settings()).register(variant(trained, name="readmission"))
        command = f"-m riskops up --registry-port {ports[0]} --port {ports[1]}".split()
        command += [f"--monitor-port={free_port()}", f"--trends-port={free_port()}"]
        with (home / "log").open("w") as log:
            up = psutil.Popen([sys.executable, *command], stderr=log)
    try:
        wait_until(lambda: "Ctrl-C" in (home / "log").read_text() or up.poll() is not None, 240)
        assert up.poll() is None, (home / "log").read_text()
        site = Site(home, *(f"http://127.0.0.1:{port}" for port in ports))
        file = home / "private/secrets/admin-password"
        assert file.stat().st_mode & 0o077 == 0
        with signed_in("admin", site.url):
            os.environ["MLFLOW_TRACKING_PASSWORD"] = file.read_text()
            for user, roles in USERS.items():
                add_user(user, roles, password_of(user))
            Registry(settings()).set_account("admin", None, password_of("admin"))
        yield site
    finally:
        children = up.children(recursive=True) if up.poll() is None else []
        up.send_signal(signal.SIGINT)
        up.wait(60)
    wait_until(lambda: all(not c.is_running() or c.status() == "zombie" for c in children))


def photograph(page, name):
    """With RISKOPS_SCREENSHOTS=docs/images, this test takes the pictures for the guide."""
    if folder := os.environ.get("RISKOPS_SCREENSHOTS"):
        page.wait_for_timeout(700)
        page.screenshot(
            path=f"{folder}/review-{name}.png", clip=page.get_by_role("main").bounding_box()
        )


def test_reviewing_in_the_browser(site, trained, browser):
    def visit(user, number):
        account = {"username": user, "password": password_of(user), "send": "always"}
        page = browser.new_page(http_credentials=account, viewport={"width": 1380, "height": 930})
        page.set_default_timeout(60_000)
        page.goto(f"{site.url}/#/models/readmission/versions/{number}")
        return page

    def add_champion(page):
        page.get_by_role("button", name="Add", exact=True).first.click()
        dialog = page.get_by_role("dialog")
        dialog.get_by_role("combobox").fill("champion")
        page.keyboard.press("Enter")
        dialog.get_by_role("heading").click()
        dialog.get_by_role("button", name="Save aliases").click()
        return dialog

    site.register(trained, "readmission", calibration="none")
    site.register(trained, "readmission", gates=IMPOSSIBLE)
    with signed_in("reviewer", site.url):
        riskops.approve("readmission/1")
    wait_until(lambda: site.served("readmission") == 1)

    for user, number, reason in [
        ("author", 2, "author is its author"),
        ("viewer", 2, "viewer does not have the role reviewer"),
        ("reviewer", 3, "failed its own gate `near perfect`"),
    ]:
        page = visit(user, number)
        expect(add_champion(page)).to_contain_text(reason)
        page.set_viewport_size({"width": 1380, "height": 560})
        photograph(page, "refused")
        page.close()
    assert site.served("readmission") == 1

    page = visit("reviewer", 3)
    page.get_by_placeholder("Name").fill("rejected")
    page.get_by_placeholder("Value").fill("Not good enough")
    page.get_by_role("button", name="Add", exact=True).last.click()
    expect(page.get_by_text("Rejected by reviewer")).to_contain_text("Not good enough")

    page.goto(f"{site.url}/#/models/readmission/versions/2")
    expect(page.get_by_text("Champion, version 1 (unpaired)").first).to_be_visible()
    photograph(page, "version")
    expect(add_champion(page)).to_be_hidden()
    wait_until(lambda: site.served("readmission") == 2)
    page.reload()
    expect(page.get_by_text("Approved: the champion")).to_be_visible()
    page.goto(site.url + page.get_by_text("Open the full report").get_attribute("href"))
    expect(page.frame_locator("iframe").get_by_text("AUROC").first).to_be_visible()
    page.close()


def test_the_endpoint_follows_the_registry_and_never_an_altered_file(site, trained):
    name = uuid.uuid4().hex
    _, second = (site.register(trained, name) for _ in range(2))
    with signed_in("reviewer", site.url):
        riskops.approve(f"{name}/1")
        wait_until(lambda: site.served(name) == 1)
        mlflow.set_registry_uri(site.url)
        try:
            pyfunc = mlflow.pyfunc.load_model(f"models:/{name}@champion")
        finally:
            mlflow.set_registry_uri(None)
        rows = patients(20)
        assert pyfunc.predict(rows).tolist() == riskops.load(name).predict(rows).risk.tolist()
        Registry(settings()).attach(second, "note.bin", bytes(range(256)))
        assert Registry(settings()).attachments(second) == {"note.bin": bytes(range(256))}

        riskops.approve(str(second))
        wait_until(lambda: site.served(name) == 2)
        gone = site.rest(
            "reviewer", "DELETE", "registered-models/alias", name=name, alias="champion"
        )
        assert gone.ok
        wait_until(lambda: site.served(name) is None)

        file = sealed_file(site.home, second)
        file.write_bytes(file.read_bytes() + b" ")
        with pytest.raises(riskops.RefusedError, match="files have changed"):
            riskops.approve(str(second))
        download = site.rest(
            "viewer", "GET", "model-versions/get-download-uri", name=name, version=2
        )
        assert download.status_code == 403
        riskops.rollback(name)
        wait_until(lambda: site.served(name) == 1)


def test_an_administrator_cannot_get_around_the_rules(site, trained):
    version = site.register(trained, name := uuid.uuid4().hex)
    this, run = {"name": name, "version": "01"}, {"run_id": version.run}
    folder = f"riskops/{name}/{version.run}/artifacts/model"
    files, tag = "/api/2.0/mlflow-artifacts", {"key": "riskops.status", "value": "approved"}
    assert site.rest("admin", "POST", "registered-models/create", name=f"{name}-copy").ok
    copy = {"name": f"{name}-copy"}
    with signed_in("author", site.url), Registry(settings()).start_run("unfinished"):
        pass
    for method, path, body in [
        ("POST", "registered-models/alias", this | {"alias": "champion"}),
        ("POST", "/ajax-api/2.0/mlflow/registered-models/alias", this | {"alias": "Champion"}),
        ("POST", "registered-models/rename", {"name": name, "new_name": "other"}),
        ("POST", "registered-models/rename", copy | {"new_name": "unfinished"}),
        ("POST", "registered-models/alias", {"name": "unfinished", "alias": "a", "version": "1"}),
        ("DELETE", "registered-models/delete", {"name": name}),
        ("DELETE", "model-versions/delete", this),
        ("PATCH", "model-versions/update", this | {"description": "All gates passed"}),
        ("POST", "model-versions/set-tag", this | tag),
        ("POST", "model-versions/transition-stage", this | {"stage": "Production"}),
        ("POST", "model-versions/create", {"name": name, "source": "mlflow-artifacts:/0"}),
        ("POST", "model-versions/create", copy | {"source": f"models:/{name}/1"}),
        ("POST", "model-versions/create", copy | {"source": f"runs:/{version.run}/model"}),
        ("POST", "model-versions/create", copy | {"source": f"mlflow-artifacts:/{folder}"}),
        ("POST", "runs/delete", run),
        ("POST", "runs/set-tag", {"run_uuid": version.run} | tag),
        ("POST", f"/ajax-api/2.0/mlflow/upload-artifact?run_uuid={version.run}&path=x", {}),
        ("POST", "experiments/delete", {"experiment_id": f"0{version.experiment}"}),
        ("POST", "experiments/create", copy | {"artifact_location": f"mlflow-artifacts:/{folder}"}),
        ("PUT", f"{files}/artifacts/{folder}/riskops/model.json", {}),
        ("PUT", f"{files}/artifacts/%2572{folder[1:]}/MLmodel", {}),
        ("DELETE", f"{files}/artifacts/riskops", {}),
        ("POST", f"{files}/mpu/create/{folder}", {}),
        ("PATCH", "users/update-password", {"username": "reviewer", "password": "x" * 20}),
        ("POST", "users/create", {"username": "ghost", "password": "x" * 20}),
        ("GET", "/ajax-api/3.0/mlflow/assistant/config", {}),
    ]:
        reply = site.rest("admin", method, path, **body)
        assert reply.status_code == 403, (path, body, reply.text)
        assert reply.json()["message"]
    for untyped in (json.dumps(this), json.dumps(json.dumps(this))):
        url, admin = (
            f"{site.url}/api/2.0/mlflow/model-versions/delete",
            ("admin", password_of("admin")),
        )
        assert requests.delete(url, data=untyped, auth=admin).status_code == 403
    assert requests.post(f"{site.url}/api/2.0/riskops/versions", json={}).status_code == 401
    with signed_in("viewer", site.url):
        assert not [fault for fault in riskops.audit().faults if name in fault]
        for refused in (
            lambda: add_user("friend", ["reviewer"]),
            lambda: Registry(settings()).register(trained),
            lambda: Registry(settings()).attach(version, "note.txt", b""),
        ):
            with pytest.raises(riskops.RefusedError, match="does not have the role"):
                refused()


def test_other_models_behave_as_in_stock_mlflow(site, trained):
    with signed_in("author", site.url):
        client = mlflow.MlflowClient(site.url, site.url)
        run = client.create_run(client.create_experiment("plain")).info
        client.log_text(run.run_id, "weights", "model/file.txt")
        client.create_registered_model("plain")
        client.create_model_version("plain", f"{run.artifact_uri}/model", run.run_id)
        client.set_registered_model_alias("plain", "champion", "1")
        assert "plain" not in Registry(settings()).standings()
        with pytest.raises(riskops.RefusedError, match="does not manage"):
            Registry(settings()).register(variant(trained, name="plain"))
        client.rename_registered_model("plain", "renamed")
        client.delete_registered_model("renamed")


LIST_ROUTES = """
import json
from riskops import Settings
from riskops.registry.mlflow.server import Storage, guarded_app
native = guarded_app(Storage(Settings.from_environment())).openapi()["paths"]
from mlflow.server import app
from mlflow.server.graphql.graphql_schema_extensions import schema
routes = [(rule.rule, rule.methods) for rule in app.url_map.iter_rules()]
routes += [(path, {method.upper() for method in methods}) for path, methods in native.items()]
changing = [path for path, methods in routes if methods - {"GET", "HEAD", "OPTIONS"}]
print(json.dumps([changing, list(schema.graphql_schema.mutation_type.fields)]))
"""


def test_every_changing_route_is_classified():
    listed = subprocess.run([sys.executable, "-c", LIST_ROUTES], stdout=subprocess.PIPE, check=True)
    routes, mutations = json.loads(listed.stdout)
    assert len(routes) > 300
    assert [route for route in routes if classify(route)[0] is None] == []
    assert classify("/api/2.0/mlflow/model-versions/something-new")[0] is None
    assert [name for name in mutations if not name.startswith(("mlflowSearch", "test"))] == []
