"""Replicas, parts that die, and a source that hangs."""

import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from unittest import mock

import httpx
import psutil
import psycopg
import pytest
from serving_support import KEY, approved, as_sent, stays, wait_until
from support import post, settings

import riskops
from riskops.core.errors import SourceError
from riskops.core.processes import LOOPBACK, free_port
from riskops.serving.http import batcher
from riskops.serving.http.app import create_app
from riskops.serving.http.endpoints import Endpoints
from riskops.workflows.keys import add_key, revoke_key

ROW = as_sent(stays(20))[12]


@pytest.mark.slow
def test_two_endpoints_and_a_monitor_share_only_the_database(bundle, log_uri, home, tmp_path):
    approved(bundle)
    shared = replace(settings(), log_uri=log_uri, tracking_uri=f"sqlite:///{home}/mlflow.db")
    one, other, monitor = (replace(shared, home=tmp_path / name) for name in "abc")
    key, frame = add_key("ward", settings=monitor), stays(400)
    with ExitStack() as stack:
        urls = [
            stack.enter_context(riskops.serve(free_port(), settings=each)).url + "/models/test"
            for each in (one, other)
        ]

        def send(i):
            row = as_sent(frame[i : i + 1])[0]
            outcome = {"id": i, "outcome": "event" if frame.y[i] else "none"}
            calls = [
                (f"{urls[i % 2]}/predict", {"rows": [row]}),
                (f"{urls[1 - i % 2]}/outcomes", {"outcomes": [outcome]}),
            ]
            return {post(*call, key)[0] for call in calls[:: 1 if i % 3 else -1]}

        with ThreadPoolExecutor(6) as threads:
            sending = threads.map(send, range(len(frame)))
            riskops.monitor("test", settings=monitor)
            assert set.union(*sending) == {200}
        result, adults = riskops.monitor("test", settings=monitor), frame[frame.age >= 18]
        assert (result.outcomes.judged, result.evidence.events) == (len(adults), adults.y.sum())
        revoke_key("ward", settings=monitor)
        wait_until(lambda: {post(f"{u}/predict", {"rows": [ROW]}, key)[0] for u in urls} == {401})


@pytest.mark.slow
def test_up_restarts_a_part_that_dies_and_leaves_no_orphan(bundle, monkeypatch):
    approved(bundle)
    monkeypatch.setenv("RISKOPS_API_KEY", KEY)
    ports = {name: free_port() for name in ("registry-port", "port", "monitor-port", "trends-port")}
    command = [sys.executable, "-m", "riskops", "up", *(f"--{n}={p}" for n, p in ports.items())]

    def status(port, path):
        with suppress(httpx.HTTPError):
            return httpx.get(f"http://{LOOPBACK}:{ports[port]}{path}").status_code

    def predicts():
        url = f"http://{LOOPBACK}:{ports['port']}/models/test/predict"
        return post(url, {"rows": [ROW]}, KEY)[0] == 200

    def kill(word):
        (part,) = (each for each in family() if word in each.cmdline())
        seen.update(family())
        part.kill()
        wait_until(lambda: not part.is_running(), 30)

    def family():
        return list(filter(is_alive, psutil.Process(up.pid).children(recursive=True)))

    def is_alive(process):
        with suppress(psutil.Error):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as up:
        seen = set()
        try:
            assert any("Ctrl-C" in line for line in up.stderr)
            kill("riskops.monitoring.trends")
            wait_until(lambda: predicts() and status("trends-port", "/api/version") == 200, 120)
            kill("serve")
            wait_until(lambda: status("port", "/readyz") is None, 30)
            wait_until(lambda: status("port", "/readyz") == 200, 120)
            assert predicts()
        finally:
            seen.update(family())
            up.kill()
    wait_until(lambda: not any(map(is_alive, seen)), 30)


def test_a_locked_source_holds_up_only_its_own_model(bundle, records, log_uri, monkeypatch):
    """The look-up waits on a real lock, by a query that stands in for the source's."""
    approved(bundle)
    approved(records)
    monkeypatch.setenv("RISKOPS_API_KEY", KEY)
    monkeypatch.setattr(batcher, "STALLED_SECONDS", 0.1)
    signed = {"Authorization": f"Bearer {KEY}"}

    def look_up(_):
        with psycopg.connect(log_uri) as connection:
            connection.execute("SELECT pg_advisory_xact_lock(7)")
        raise SourceError("Cannot read db.example.org.")

    async def run(endpoints, holder):
        transport = httpx.ASGITransport(create_app(endpoints))
        async with httpx.AsyncClient(transport=transport, base_url="http://test") as client:

            def predict(name, **more):
                body = {"rows": [ROW], **more}
                return client.post(f"/models/{name}/predict", json=body, headers=signed)

            stuck = [asyncio.ensure_future(predict("records")) for _ in range(4)]
            await asyncio.sleep(0.5)
            other = await asyncio.wait_for(predict("test", reasons=True), 10)
            assert other.status_code == 200
            assert (await client.get("/health")).json()["problems"] == [
                "Requests for records are stalled."
            ]
            holder.rollback()
            assert {reply.status_code for reply in await asyncio.gather(*stuck)} == {503}
            assert "example.org" not in (await client.get("/health")).text
            assert "example.org" in (await client.get("/health", headers=signed)).text

    with closing(Endpoints(settings())) as endpoints, psycopg.connect(log_uri) as holder:
        holder.execute("SELECT pg_advisory_xact_lock(7)")
        builder = endpoints.model_cache.served["records"].champion.builder
        with mock.patch.object(builder, "from_request", look_up), ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, run(endpoints, holder)).result()
