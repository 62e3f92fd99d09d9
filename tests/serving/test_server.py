"""Against one real server, with two workers."""

import http.client
import os
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from select import select
from typing import get_args
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import requests
from registry_support import acting
from serving_support import KEY, approved, as_sent, challenging, stays, table_bundle, wait_until
from support import post, settings

import riskops
from riskops.cohort import build_dataset
from riskops.cohort.events.requests import MAX_EVENTS
from riskops.core.processes import free_port
from riskops.prediction_log import PredictionLog
from riskops.serving.http import limits
from riskops.spec.algorithm import LearnerName
from riskops.workflows.keys import add_key, revoke_key

SIGNED = {"Authorization": f"Bearer {KEY}"}
ROW = as_sent(stays(20))[12]


class Site:
    def __init__(self, home, url):
        self.home, self.url = home, url

    def predict(self, name, *rows, key=KEY, **more):
        return post(f"{self.url}/models/{name}/predict", {"rows": rows, **more}, key)

    def get(self, path):
        return requests.get(self.url + path, headers=SIGNED)

    def serves(self, name, version):
        """One worker may take every connection, so the other is given time for its own poll."""
        wait_until(lambda: self.version(name) == version, 10)
        time.sleep(1.5)
        wait_until(lambda: all(self.version(name) == version for _ in range(30)), 10)

    def version(self, name):
        return self.get("/health").json()["models"].get(name)


@pytest.fixture(scope="module")
def running(tmp_path_factory, bundle, records):
    home = tmp_path_factory.mktemp("serving")
    with mock.patch.dict(os.environ, RISKOPS_HOME=str(home)):
        approved(bundle)
        approved(records)
        with riskops.serve(free_port(), key=KEY, workers=2) as serving:
            yield Site(home, serving.url)


@pytest.fixture
def site(running, monkeypatch):
    monkeypatch.setenv("RISKOPS_HOME", str(running.home))
    return running


def risks(reply):
    assert reply[0] == 200, reply
    return [prediction["risk"] for prediction in reply[1]["predictions"]]


def assert_same(*several):
    for other in several[1:]:
        np.testing.assert_allclose(other, several[0], rtol=0, atol=1e-9)


@contextmanager
def load(site, name, callers=4):
    """Yields the replies, which keep coming until the block ends."""
    replies, stop = [], threading.Event()

    def call():
        while not stop.wait(0.005):
            try:
                replies.append(site.predict(name, ROW))
            except OSError as error:
                replies.append((None, error))

    threads = [threading.Thread(target=call) for _ in range(callers)]
    [thread.start() for thread in threads]
    try:
        yield replies
    finally:
        stop.set()
        [thread.join() for thread in threads]


def test_training_batch_and_endpoint_agree_for_every_learner(site, tmp_path):
    bundles = {}
    for name in get_args(LearnerName):
        (tmp_path / name).mkdir()
        few = {} if name in ("linear", "mlp") else {"n_estimators": 20}
        bundles[name] = table_bundle(tmp_path / name, f"algorithm: {{name: {name}, params: {few}}}")
        approved(bundles[name], name=name)
    site.serves(name, 1)
    for name, bundle in bundles.items():
        rows, frame = build_dataset(bundle.spec, settings()).rows, stays().query("age >= 18")[:100]
        sent = as_sent(frame)
        assert_same(
            bundle.model.risk(rows)[:100],
            riskops.load(name).predict(tmp_path / name / "rows.csv").risk[frame.index],
            risks(site.predict(name, *sent)),
            risks(site.predict(name, *sent[:1]))
            + risks(site.predict(name, *sent[1:20]))
            + risks(site.predict(name, *sent[20:])),
        )


def patient_as_sent(events, subject, time):
    own = events[events.subject_id == int(subject)]
    names = {"numeric_value": "value", "table": "domain", "code": "code", "time": "time"}
    clinical = own[own.table.notna()][list(names)].rename(columns=names)
    clinical = clinical.assign(value=clinical.value.astype(str).astype(float), y=0)
    return {
        "id": int(subject),
        "time": time.isoformat(),
        "birth": own[own.code == "MEDS_BIRTH"].time.iloc[0].isoformat(),
        "sex": own[own.code.str.startswith("GENDER")].code.iloc[0][-1],
        "observed_from": "1990-01-01",
        "events": as_sent(clinical.assign(time=clinical.time.map(pd.Timestamp.isoformat))),
    }


def test_training_batch_raw_events_and_lookups_agree(site, records):
    rows = build_dataset(records.spec, settings()).rows
    rows = rows.take(np.arange(0, len(rows), len(rows) // 12))
    events = pd.read_parquet(f"{records.spec.data.meds}/data")
    who = list(zip(rows.subject.to_pylist(), rows.index_time.to_pylist(), strict=True))
    raw = [patient_as_sent(events, *each) for each in who]
    asked = [{"patient_id": subject, "time": time.isoformat()} for subject, time in who]
    batch = riskops.load("records").predict(records.spec.data.meds).set_index("id")
    mixed = [pair[i % 2] for i, pair in enumerate(zip(asked, raw, strict=True))]
    assert_same(
        records.model.risk(rows),
        batch.risk[rows.id.to_pylist()],
        *(risks(site.predict("records", *sent)) for sent in (raw, asked, mixed)),
    )
    logged = PredictionLog().read("records", 1)[-len(who) :]
    assert logged["subject"].to_pylist() == rows.subject.to_pylist()
    assert logged["index_time"].to_pylist() == rows.index_time.to_pylist()


def test_warns_of_a_short_history_and_of_strange_codes(site):
    event = {"code": "ICD10CM/E11.9", "domain": "condition", "time": "2024-02-27"}
    patient = {"time": "2024-03-01", "birth": "1950-01-01", "sex": "male", "events": [event]}
    sound = patient | {"observed_from": "2022-03-01"}
    short = patient | {"observed_from": "2024-02-23"}
    strange = sound | {"events": [event, event | {"code": "LOCAL/77"}]}
    reply = site.predict("records", sound, patient, short, strange, reasons=True)[1]
    said = [" ".join(p["warnings"]) for p in reply["predictions"]]
    assert "events" not in said[0]
    assert "`observed_from` does not say" in said[1]
    assert "reach back only 7d, and the model looks back 2y" in said[2]
    assert "1 of 2 events have codes that were unseen or rare in training: LOCAL/77" in said[3]
    assert reply["predictions"][0]["reasons"]
    assert site.predict("records", {"time": "2024-03-01", "patient_id": 5})[0] == 422
    assert site.predict("records", sound | {"events": [event] * (MAX_EVENTS + 1)})[0] == 413


def test_keys_are_hashed_scoped_and_revocable(site):
    assert site.predict("test", ROW, key=None)[0] == site.predict("test", ROW, key="x")[0] == 401
    key = add_key("ward", ["test"])
    stored = b"".join(file.read_bytes() for file in site.home.glob("private/secrets/keys.db*"))
    assert b"ward" in stored and key.encode() not in stored
    assert site.predict("records", ROW, key=key)[0] == 403
    listed = requests.get(f"{site.url}/models", headers={"Authorization": f"Bearer {key}"}).json()
    assert [model["name"] for model in listed["models"]] == ["test"]
    assert site.predict("test", ROW, key=key)[0] == 200
    assert PredictionLog().read("test", 1)["caller"][-1].as_py() == "ward"
    revoke_key("ward")
    wait_until(lambda: all(site.predict("test", ROW, key=key)[0] == 401 for _ in range(30)))


def test_outcomes_are_recorded_by_id(site):
    site.predict("test", ROW | {"stay": -9066461348710750663})
    url, outcome = f"{site.url}/models/test/outcomes", {"outcome": "event", "treated": True}
    sent = [outcome | {"id": -9066461348710750663}, outcome | {"id": "nobody"}]
    assert post(url, {"outcomes": sent}, KEY)[1] == {
        "model": "test",
        "recorded": 1,
        "unmatched": [1],
    }
    last = PredictionLog().read("test", 1).to_pylist()[-1]
    assert (last["id"], last["outcome"], last["treated"]) == ("-9066461348710750663", "event", True)
    status, reply = post(url, {"outcomes": [{"id": 1, "outcome": "died"}]}, KEY)
    assert (status, reply["error"][:21]) == (422, "Outcome 1, `outcome`:")


def test_swaps_under_load_fail_no_request(site, bundle):
    approved(bundle, name="swap")
    site.serves("swap", 1)

    def takes_effect(version):
        time.sleep(0.5)
        wait_until(lambda: {reply.get("version") for _, reply in replies[-40:]} == {version}, 4.5)

    with load(site, "swap") as replies, acting("reviewer"):
        approved(bundle, name="swap")
        takes_effect(2)
        riskops.rollback("swap")
        takes_effect(1)
        approved(bundle, name="swap")
        takes_effect(3)
        broken = approved(type(bundle)(bundle.files | {"learner": b"x"}), name="swap")
        wait_until(lambda: f"{broken} will not load" in site.get("/health").text)
    assert {status for status, _ in replies} == {200}
    assert site.predict("swap", ROW)[1]["version"] == 3
    with acting("reviewer"):
        riskops.withdraw("swap/3")
        site.serves("swap", None)
        riskops.withdraw("swap/4")
    wait_until(lambda: site.predict("swap", ROW)[0] == 404)


def test_a_challenger_is_scored_silently_or_logged_as_not_scorable(site, bundle, tmp_path):
    challenger = table_bundle(tmp_path, features="[a, noise]")
    approved(bundle, name="duel")
    challenging(challenger, name="duel")
    site.serves("duel", 1)
    time.sleep(1.5)
    without = {name: value for name, value in ROW.items() if name != "noise"}
    replies = [site.predict("duel", row)[1] for row in (ROW, without)]
    assert [reply["version"] for reply in replies] == [1, 1]
    log = PredictionLog()
    wait_until(lambda: len(log.read("duel", 2, unscored=True)) == 2)
    entries = {
        e["champion_prediction_id"]: e for e in log.read("duel", 2, unscored=True).to_pylist()
    }
    scored, failed = (entries[reply["predictions"][0]["prediction_id"]] for reply in replies)
    assert_same(scored["risk"], riskops.load("duel/2").predict(pd.DataFrame([ROW])).risk[0])
    assert "no field `noise`" in failed["not_scorable"]


def announce(site, size):
    """Start a request of this size, and send none of its body."""
    connection = http.client.HTTPConnection(site.url.removeprefix("http://"), timeout=10)
    connection.request("POST", "/models/test/predict", None, SIGNED | {"Content-Length": size})
    return connection


def test_limits_and_overload_are_refused_quickly(site):
    with closing(announce(site, limits.MAX_BYTES + 1)) as connection:
        assert connection.getresponse().status == 413
    assert site.predict("test", *[{}] * (limits.MAX_ROWS + 1))[0] == 413
    chunks = (b" " * 2**20 for _ in range(33))
    assert (
        requests.post(f"{site.url}/models/test/predict", chunks, headers=SIGNED).status_code == 413
    )
    with ExitStack() as stack:
        for _ in range(20):  # Uploads that have stalled hold only what they have sent.
            stack.enter_context(closing(announce(site, limits.MAX_BYTES)))
        assert all(site.predict("test", *[ROW] * 600)[0] == 200 for _ in range(3))
        other, status = add_key("other"), 200
        for _ in range(20):
            upload = stack.enter_context(closing(announce(site, limits.MAX_BYTES)))
            with suppress(OSError):
                upload.send(b" " * (limits.MAX_BYTES - 1))
            if select([upload.sock], [], [], 0.1)[0]:
                status = upload.getresponse().status
                break
        assert status == 503
        assert all(site.predict("test", *[ROW] * 600, key=other)[0] == 200 for _ in range(3))


def test_metrics_hold_nothing_that_a_caller_wrote(site):
    site.predict("test", ROW)
    site.predict("mrn-123456", ROW)
    site.get("/patients/mrn-123456")
    text = site.get("/metrics").text
    assert 'riskops_predictions_total{model="test",version="1"}' in text
    assert "mrn-" not in text
    assert site.get("/readyz").status_code == 200


def test_the_docs_load_nothing_from_outside_and_their_examples_work(site, browser):
    page, fetched = browser.new_page(), []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(site.url)
    page.fill("#key", KEY)
    page.click("text=Show my models")
    for name in ("test", "records"):
        section = page.locator("section", has_text=f"/models/{name}/predict")
        section.locator("button").click()
        section.locator("pre", has_text='"risk"').wait_for()
    page.close()
    assert all(url.startswith(site.url) for url in fetched)


@pytest.mark.parametrize("name", ["test", "records"])
def test_schemathesis_finds_no_server_error(site, name, tmp_path):
    command = [sys.executable, "-c", "from schemathesis.cli import schemathesis as s; s()", "run"]
    command += [f"{site.url}/models/{name}/openapi.json", "-H", f"Authorization: Bearer {KEY}"]
    command += ["--checks", "not_a_server_error,response_schema_conformance", "--seed", "1"]
    command += ["--phases", "examples,fuzzing", "--max-examples", "30", "--url", site.url]
    command += ["--include-method", "POST", "--suppress-health-check", "all"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stdout[-4000:]


def test_every_path_is_routed_by_the_app_and_none_reaches_bentoml_pages(site):
    for path in ("/docs.json", "/static_content/index.css", "/assets/x", "/docs/", "/models/"):
        reply = requests.get(site.url + path, headers=SIGNED, allow_redirects=False)
        assert (reply.status_code, list(reply.json())) == (404, ["error"]), path
    wrong = site.get("/models/test/predict")
    assert (wrong.status_code, wrong.headers["allow"]) == (405, "POST")
    assert wrong.json() == {"error": "Use POST."}
    assert requests.post(site.url).json() == {"error": "Use GET."}
    unsigned = requests.get(f"{site.url}/models")
    assert (unsigned.status_code, unsigned.headers["www-authenticate"]) == (401, "Bearer")
    predicted = requests.post(
        f"{site.url}/models/test/predict", json={"rows": [ROW]}, headers=SIGNED
    )
    for reply in (wrong, unsigned, predicted, site.get("/"), site.get("/x"), site.get("/metrics")):
        assert reply.headers["cache-control"] == "no-store"
        assert reply.headers["x-content-type-options"] == "nosniff"
        assert reply.headers["content-security-policy"].startswith("default-src 'self'")
    assert 'model="test",route="predict",status="200"' in site.get("/metrics").text
