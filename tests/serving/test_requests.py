"""Reading and answering requests, without a server."""

import asyncio
import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from unittest import mock

import httpx
import pytest
from registry_support import acting
from serving_support import KEY, SPEC, approved, as_sent, sealed, stays
from starlette.requests import Request
from support import settings, write_spec

import riskops
from riskops import DataError, RiskopsError
from riskops.core.processes import free_port
from riskops.prediction_log import PredictionLog
from riskops.registry.client import Registry, Version
from riskops.serving.http import garbage, limits
from riskops.serving.http.admission import Admission
from riskops.serving.http.app import create_app
from riskops.serving.http.background_tasks import Task
from riskops.serving.http.endpoints import Endpoints
from riskops.serving.http.errors import HttpError
from riskops.serving.http.examples import example_row
from riskops.serving.http.jobs import Job, score_and_log
from riskops.serving.scorer import Scorer
from riskops.sources.tables.columns import Column
from riskops.sources.tables.json_cells import CellReader
from riskops.spec.data import FileOptions

ROW = as_sent(stays(20))[12]


def answered(bundle, *requests, **how):
    jobs = [Job(rows, "ward", 0, **how) for rows in requests]
    score_and_log(
        Scorer(Version("test", 1, "", "", "", ""), bundle, settings()), jobs, PredictionLog()
    )
    return [str(job.error) if job.error else job.predictions for job in jobs]


def without(name):
    return {field: value for field, value in ROW.items() if field != name}


def test_a_bad_request_fails_none_of_its_batch_mates(bundle):
    bad = {
        "Row 2 has no field `smoker`. Did you mean `smokr`?": without("smoker") | {"smokr": "No"},
        "row 2, `a`: a value of the form": ROW | {"a": ">6"},
        "`dose` (CASE": ROW | {"ward": "x"},
        "`b` must be a single value": ROW | {"b": [1]},
        "two spellings of the field `a`": ROW | {"A": 1},
        "`stay` has too many digits": ROW | {"stay": 1e21},
    }
    first, *failed, last = answered(bundle, [ROW], *([ROW, row] for row in bad.values()), [ROW])
    for message, error in zip(bad, failed, strict=True):
        assert message in error
    assert first[0]["risk"] == last[0]["risk"]
    assert len(PredictionLog().read("test", 1)) == 2


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        ({"a": 50}, "`a` is outside the training range"),
        ({"ward": "north"}, "`ward` has a category that was unseen"),
        ({"a": None, "b": None}, "Too many values are missing"),
        ({"age": 12}, "outside the cohort (include: adult)"),
        ({"colour": "red"}, "These fields are not used: colour"),
    ],
)
def test_warns_only_the_row_concerned(bundle, change, warning):
    ((sound, odd),) = answered(bundle, [ROW, ROW | change])
    assert sound["warnings"] == []
    assert warning in " ".join(odd["warnings"])


def test_optional_fields_and_ids(bundle):
    rows = [ROW | {"stay": "00123"}, without("noise"), without("age"), without("stay")]
    (replies,) = answered(bundle, rows)
    assert [reply["id"] for reply in replies] == ["00123", 12, 12, None]
    assert [reply["baseline"] for reply in replies[:2]] == [round(ROW["noise"]), None]
    assert [reply["in_cohort"] for reply in replies] == [True, True, None, True]
    answered(bundle, [without("stay")])
    assert PredictionLog().read("test", 1)["id"].to_pylist() == ["00123", "12", "12", None, None]


def test_reasons_name_what_moved_the_risk(bundle):
    ((high, low),) = answered(bundle, [ROW | {"a": 3}, ROW | {"a": -3}], wants_reasons=True)
    tops = [reply["reasons"][0] for reply in (high, low)]
    assert [(r["variable"], r["value"], r["direction"]) for r in tops] == [
        ("a", 3, "raises"),
        ("a", -3, "lowers"),
    ]


def read(kind, cells, **options):
    reader = CellReader([Column(name="x", kind=kind)], FileOptions(**options))
    return reader.table([[cell] for cell in cells])["x"].to_pylist()


def test_a_value_is_read_the_same_whatever_comes_with_it():
    cells = [1.5, "1.234", "1,5", None, " NA", True, 2**60, "yes"]
    assert read("number", cells) == [1.5, 1.234, 1.5, None, None, 1, 2**60, 1]
    assert read("number", [1.5, "1,5", "1.000"], decimal=",") == [1.5, 1.5, 1000]
    assert read("number", [-999, "?", "-999", 2], missing=["?", "-999"]) == [None, None, None, 2]
    assert read("boolean", [True, "No", 1, None]) == [True, False, True, None]
    assert read("text", [" a ", 3, 3.0, "", "None"]) == ["a", "3", "3", None, "None"]
    for kind, cells in (("time", ["03/04/2020", "25/04/2020"]), ("number", ["1,234", "1,5"])):
        with pytest.raises(DataError, match="could"):
            read(kind, cells)
    with pytest.raises(DataError, match="not yes or no"):
        read("boolean", [True, 2])


def test_codes_keep_their_zeros_and_the_example_uses_real_levels(tmp_path):
    frame = stays()
    frame = frame.assign(code=["0389", "250.10", "428"] * 500, floor=[1, 7] * 750)
    spec = SPEC.replace("time: left", "time: left, categorical: [code, floor]")
    coded = sealed(
        write_spec(tmp_path, f"{spec}features: [a, code, floor]\nalgorithm: linear", frame)
    )
    row = example_row(Scorer(Version("test", 1, "", "", "", ""), coded, settings()))
    sent = ([row | {"code": code}] for code in ("250.10", 250.1, 389))
    text, *numbers = answered(coded, *sent)
    assert "category" not in str(text)
    assert isinstance(text, list) and all("zeros matter" in each for each in numbers)


def test_a_weak_key_stays_on_loopback(monkeypatch):
    monkeypatch.delattr("riskops.serving.http.server.running_server")
    with pytest.raises(RiskopsError, match="needs 16"), riskops.serve(free_port(), "0.0.0.0", "k"):
        pass


@pytest.fixture
def worker(bundle, monkeypatch):
    monkeypatch.setenv("RISKOPS_API_KEY", KEY)
    approved(bundle)
    endpoints = Endpoints(settings())
    yield endpoints
    endpoints.close()


def predict(worker):
    async def call():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(create_app(worker))) as client:
            signed = {"Authorization": f"Bearer {KEY}"}
            return await client.post(
                "http://app/models/test/predict", json={"rows": [ROW]}, headers=signed
            )

    with ThreadPoolExecutor(1) as thread:  # Playwright may hold this thread's event loop.
        return thread.submit(asyncio.run, call()).result()


def test_the_last_good_version_outlasts_the_registry(worker):
    with mock.patch.object(Registry, "standings", side_effect=RiskopsError("It did not answer.")):
        worker.background_tasks.attempt(Task.REGISTRY, worker.model_cache.refresh)
        assert worker.health()["status"] == "degraded"
        assert worker.health(details=True)["problems"] == ["It did not answer."]
        assert worker.health()["problems"] == ["The registry cannot be read."]
        assert predict(worker).status_code == 200


def test_a_restart_without_the_registry_serves_the_last_verified_champions(worker, home):
    def restarted():
        down = RiskopsError("It did not answer.")
        with (
            mock.patch.object(Registry, "standings", side_effect=down),
            mock.patch.object(Registry, "load", side_effect=down),
            closing(Endpoints(settings())) as again,
        ):
            return predict(again).status_code, again.health()

    status, health = restarted()
    assert (status, health["status"], health["models"]) == (200, "degraded", {"test": 1})
    assert "last verified" in health["problems"][-1]
    (file,) = home.glob("private/served/*/spec.json")
    sound = file.read_bytes()
    file.write_bytes(sound + b" ")
    assert restarted()[0] == 503
    file.write_bytes(sound)
    with acting("reviewer"):
        riskops.withdraw("test")
    worker.model_cache.refresh()
    assert restarted()[0] == 503


def test_no_risk_is_given_that_the_log_cannot_keep(worker, home):
    (home / "private/predictions.db").unlink()
    reply = predict(worker)
    assert reply.status_code == 503
    assert "prediction log" in reply.json()["error"]
    assert worker.health()["status"] == "down"


def test_retention_cannot_be_shorter_than_the_outcome_window(bundle):
    approved(bundle)
    refused = pytest.raises(
        RiskopsError, match="7d, is shorter than the outcome window of test, 30d"
    )
    with refused, riskops.serve(free_port(), key=KEY, retention="7d"):
        pass


def test_an_unexpected_error_is_neither_shown_nor_logged_with_its_message(worker, caplog):
    with mock.patch.object(worker.batcher, "predict", side_effect=KeyError("mrn-123456")):
        reply = predict(worker)
    assert reply.status_code == 500 and "Unexpected KeyError" in caplog.text
    assert "mrn-" not in reply.text + caplog.text


def test_a_stalled_body_times_out_and_frees_its_room(monkeypatch):
    monkeypatch.setattr(limits, "BODY_SECONDS", 0.01)
    scope, admission = {"type": "http", "headers": [(b"content-length", b"9")]}, Admission()

    async def read():
        with admission.reserve(Request(scope, asyncio.Event().wait), "ward") as reservation:
            assert admission.requests == 1
            await reservation.read_body()

    with ThreadPoolExecutor(1) as thread, pytest.raises(HttpError) as raised:
        thread.submit(asyncio.run, read()).result()
    assert (raised.value.status, admission.requests, admission.bytes) == (408, 0, 0)


def test_long_lived_objects_are_frozen_and_their_cycles_freed_when_idle(monkeypatch):
    class Cycle:
        pass

    cycle, collector = Cycle(), garbage.GarbageCollector()
    cycle.own, alive = cycle, weakref.ref(cycle)
    try:
        collector.collect()
        assert len(gc.get_objects()) < 1000
        del cycle
        collector.collect()
        assert alive()
        monkeypatch.setattr(garbage, "REPLY_SECONDS", 0)
        collector.collect()
        assert not alive()
    finally:
        gc.unfreeze()
