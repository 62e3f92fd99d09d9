import json
import re
import sys
import threading
import urllib.request
from contextlib import closing
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest
from registry_support import acting
from serving_support import sealed
from support import ROOT, patients, settings, write_spec
from typer.testing import CliRunner

import riskops
from riskops.cli import app
from riskops.cohort import builder_for
from riskops.core import clock
from riskops.core.processes import LOOPBACK, free_port, running_server
from riskops.monitoring.prometheus import exposition
from riskops.prediction_log import Outcome, PredictionLog
from riskops.registry.client import Registry
from riskops.workflows.users import add_user
from riskops.workflows.watch import Schedule

SPEC = """
data: {table: rows.csv, id: stay, subject: patient, time: left}
features: [a, b, noise, ward]
baseline: {name: bedside score, points: round(b)}
thresholds: {call: {top: 0.1}}
subgroups: [ward]
validation: {outer: 3, inner: 2, trials: 1}
monitoring: {every: 1h, notify: "${ALERT_URL}", outcomes: source}
"""
ODD = "</script><img src=x>"


def stays(rows, seed, days_ago=33):
    frame = patients(rows, seed).replace({"ward": {"No": ODD}})
    number = [f"{seed}x{i:05}" for i in range(rows)]
    left = (clock.utc_now() - timedelta(days_ago)).strftime("%Y-%m-%dT10:00:00")
    return frame.assign(
        stay=[f"S{n}" for n in number], patient=[f"P{n}" for n in number], left=left
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("monitored")


@pytest.fixture(scope="module")
def bundle(folder):
    return sealed(write_spec(folder, SPEC, stays(4000, 0)))


@pytest.fixture
def hook(monkeypatch):
    """A webhook that keeps what it accepts, and first answers with each of `failures`."""

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = server.failures.pop() if server.failures else 200
            server.received += [body] * (status == 200)
            self.send_response(status)
            self.end_headers()

    with HTTPServer((LOOPBACK, 0), Hook) as server:
        server.failures, server.received = [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("ALERT_URL", f"http://{LOOPBACK}:{server.server_port}/s3cret")
        yield server
        server.shutdown()


@pytest.fixture
def serve(bundle, hook):
    """Approves the model, and gives a function that logs predictions."""
    version = approved(bundle)

    def append(frame, version=version, champions=None):
        scores = bundle.model.score(next(builder_for(bundle.model.plan, settings()).read(frame)))
        with closing(PredictionLog()) as log:
            return log.append(version, bundle, scores, ["ward"] * len(frame), champions)

    return append


def approved(bundle):
    version = Registry(settings()).register(bundle)
    with acting("reviewer"):
        riskops.approve(str(version))
    return version


def report(frame, **more):
    words = np.where(frame.y, "event", "none")
    sent = [Outcome(id=i, outcome=str(w), **more) for i, w in zip(frame.stay, words, strict=True)]
    with closing(PredictionLog()) as log:
        assert not log.record_outcomes("test", sent, "ward")


def shifted(rows, seed):
    return stays(rows, seed).eval("a = a + 0.6").eval("noise = noise + 1")


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_an_alert_opens_once_is_retried_acknowledged_and_resolved(backend, serve, hook, home):
    assert riskops.monitor("test").status == "too little data"
    hook.failures = [500]
    serve(shifted(1000, 1))
    first = riskops.monitor("test")
    variables = [alert.variable for alert in first.alerts]
    assert variables[:2] == ["a", "noise"] and set(variables[2:]) == {"risk", "call"}
    assert {alert.incident for alert in first.alerts} == {1}
    assert not hook.received and "answered 500" in first.notes[-1]
    assert "riskops_alert_deliveries_pending 1.0" in exposition(set(), settings()).decode()

    serve(shifted(1000, 2))
    assert command("monitor", "test").exit_code == 3
    assert [[a["variable"] for a in body["alerts"]] for body in hook.received] == [variables]
    assert command("acknowledge", 1, "--reason", " ").exit_code == 1
    for alert in first.alerts:
        riskops.acknowledge(alert.id, "The lab is on it")
    serve(stays(150, 3))
    assert riskops.monitor("test").status == "acknowledged"
    assert "Acknowledged by author: The lab is on it" in command("alerts").output

    serve(stays(1000, 4))
    assert riskops.monitor("test").status == "ok"
    assert hook.received[-1]["title"] == f"Alerts for test/1: {len(variables)} resolved"
    assert (
        b"RESOLVED"
        in Registry(settings()).attachments(Registry(settings()).resolve("test"))["alerts.txt"]
    )
    assert not [f for f in home.rglob("*") if f.is_file() and b"s3cret" in f.read_bytes()]


def test_delivers_through_apprise_and_resolves_a_replaced_version(serve, hook, bundle, monkeypatch):
    monkeypatch.setenv("ALERT_URL", f"json://{LOOPBACK}:{hook.server_port}")
    serve(stays(500, 1).assign(b=np.nan))
    riskops.monitor("test")
    assert "`b` is missing in 100.0% of rows" in hook.received[0]["message"]
    approved(bundle)
    assert not riskops.monitor("test").alerts
    assert "no longer served" in hook.received[1]["title"]


def test_a_file_alarms_every_time_and_leaves_live_alerts_alone(serve, hook, folder, tmp_path):
    shifted(600, 1).drop(columns="y").to_csv(tmp_path / "new.csv", index=False)
    for _ in range(2):
        done = command("monitor", "test", "--data", tmp_path / "new.csv", "--json")
        assert done.exit_code == 3
        assert "a" in [alert["variable"] for alert in json.loads(done.stdout)["alerts"]]
    assert not riskops.alerts("test", resolved=True) and not hook.received
    development = riskops.monitor("test", folder / "rows.csv")
    assert (development.status, development.outcomes.judged) == ("ok", 0)
    assert riskops.monitor("test", source=True).status == "too little data"
    assert riskops.monitor("test", stays(50, 1)).status == "too little data"
    for blank in (np.nan, np.where(stays(600, 1).y, 1, np.nan)):
        stays(600, 1).assign(y=blank).to_csv(tmp_path / "blank.csv", index=False)
        unknown = riskops.monitor("test", tmp_path / "blank.csv")
        assert (unknown.status, unknown.outcomes.judged) == ("ok", 0)
    sicker = stays(2000, 2)
    sicker.loc[::6, "y"] = 1
    assert riskops.monitor("test", sicker).alerts[0].kind == "calibration"
    early = riskops.monitor("test", stays(600, 3, days_ago=5).assign(y=1))
    assert (early.status, early.outcomes.waiting) == ("ok", 600)


def test_early_and_unreported_outcomes_are_not_judged(serve, tmp_path):
    old, new = stays(1000, 1), stays(500, 2, days_ago=10)
    serve(pd.concat([old, new]))
    report(pd.concat([old, new]).query("y == 1"))
    result = riskops.monitor("test")
    assert result.status == "ok" and result.evidence is None
    assert dict(result.outcomes) == {
        "judged": 0,
        "waiting": 500,
        "overdue": 1000 - old.y.sum(),
        "held_back": old.y.sum(),
    }
    file = old[["stay", "y"]].set_axis(["id", "outcome"], axis=1).assign(treated="no")
    with pytest.raises(riskops.DataError, match="row 1, `outcome`: Input should be 'event'"):
        riskops.monitor("test", outcomes=file.assign(outcome="died"))
    file.to_csv(tmp_path / "outcomes.csv", index=False)
    result = riskops.monitor("test", outcomes=tmp_path / "outcomes.csv")
    assert (result.status, result.evidence.events) == ("ok", old.y.sum())
    assert result.expected["AUROC"] == pytest.approx(result.evidence.model["auroc"].estimate, 0.06)


def test_what_a_file_of_outcomes_does_not_use_is_noted(serve):
    frame = stays(200, 1)
    serve(frame)
    file = pd.DataFrame({"id": frame.stay, "outcome": True, "time": "2001-01-01", "treatd": 1})
    with pytest.raises(riskops.DataError, match="needs a column named `id`"):
        riskops.monitor("test", outcomes=file.rename(columns={"id": "stay"}))
    notes = " ".join(riskops.monitor("test", outcomes=file).notes)
    assert "not used: treatd." in notes and "200 predictions are not judged" in notes


def test_with_accounts_only_a_signed_in_person_acknowledges(serve, hook, monkeypatch):
    serve(shifted(500, 1))
    alert = riskops.monitor("test").alerts[0].id
    passwords = {role: add_user(role, [role]) for role in ("viewer", "engineer")}

    def acknowledge(user):
        monkeypatch.setenv("MLFLOW_TRACKING_USERNAME", user)
        monkeypatch.setenv("MLFLOW_TRACKING_PASSWORD", passwords.get(user, ""))
        return riskops.acknowledge(alert, "On it")

    for user, why in (("nobody", "sign in"), ("viewer", "does not have the role")):
        with pytest.raises(riskops.RiskopsError, match=why):
            acknowledge(user)
    assert acknowledge("engineer").acknowledged_by == "engineer"


def test_treated_patients_and_the_challenger_are_shown_apart(serve, bundle):
    frame, second = stays(3000, 1), Registry(settings()).register(bundle)
    with acting("reviewer"):
        riskops.challenge(str(second))
    logged = serve(frame)
    serve(frame[:1000], second, logged[:1000])
    report(frame[frame.a <= 0.5])
    report(frame[frame.a > 0.5].assign(y=0), treated=True)
    result = riskops.monitor("test")
    assert result.status == "ok" and result.evidence.model["oe_ratio"].upper < 0.7
    apart = result.evidence.subgroups["treated because of a flag"]
    assert apart["no"].model["oe_ratio"].estimate == pytest.approx(1, abs=0.15)
    challenger = result.evidence.baselines["challenger test/2"]
    assert (challenger.rows, challenger.difference["auroc"].estimate) == (1000, 0)
    assert apart["no"].difference["auroc"].estimate > 0


def test_outcomes_come_from_the_source(serve, folder):
    frame, before = stays(600, 1), (folder / "rows.csv").read_bytes()
    serve(frame)
    frame[::-1].to_csv(folder / "rows.csv", index=False)
    try:
        found = [riskops.monitor("test", source=source).evidence for source in (False, True)]
    finally:
        (folder / "rows.csv").write_bytes(before)
    assert [each.events for each in found] == [frame.y.sum()] * 2
    assert found[0].model["auroc"].estimate == pytest.approx(found[1].model["auroc"].estimate)


def test_the_schedule_picks_up_where_it_stopped(serve, monkeypatch):
    told, now = [], clock.time_ns()
    for minutes, checks in [(0, 1), (30, 1), (61, 2)]:
        monkeypatch.setattr(clock, "time_ns", lambda m=minutes: now + m * 60 * 10**9)
        Schedule(told.append, settings()).tick()
        assert told.count("Checked test/1: too little data.") == checks


@pytest.mark.parametrize(
    "url",
    [
        "slack://a/b/c",
        "https://me:pw@example.org",
        "team@example.org",
        "https://example.org/api/webhooks/1234567890/Ab3dEf9h",
        "https://example.org/hook?code=f00dfeed77",
        "slack://T0AB12CD3/B9Z8Y7X6/${TOKEN}",
    ],
)
def test_a_spec_holds_no_secret_destination(tmp_path, url):
    with pytest.raises(riskops.SpecError, match=r"\$\{VAR\}"):
        riskops.check(write_spec(tmp_path, f"monitoring: {{notify: ['{url}']}}"))


def test_watch_serves_metrics_and_a_browser_opens_the_report_and_trends(serve, browser, tmp_path):
    for frame in (stays(2000, 1), shifted(1000, 2)):
        serve(frame)
        report(frame)
        result = riskops.monitor("test")
    assert not re.search(r"[SP][12]x0\d{4}", result.report.read_text())
    port, trends, outside = free_port(), free_port(), []
    watch = [sys.executable, "-m", "riskops", "watch", f"--port={port}", f"--trends-port={trends}"]
    page = browser.new_page(viewport={"width": 1300, "height": 1500})
    page.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda r: (outside.append(r), r.abort()))
    with closing(page), running_server("watch", watch, None, LOOPBACK, port, "/healthz"):
        page.goto(result.report.as_uri())
        page.get_by_text("raises the model's score").first.wait_for()
        page.get_by_text(f"ward: {ODD}".replace("</", "<\u200b/")).first.wait_for()
        page.screenshot(path=tmp_path / "report.png", full_page=True)
        page.goto(f"http://{LOOPBACK}:{trends}")
        page.get_by_text("test", exact=True).click()
        page.get_by_text("Observed over expected").first.wait_for()
        page.get_by_text("noise", exact=True).first.wait_for()
        page.screenshot(path=tmp_path / "trends.png", full_page=True)
        metrics = urllib.request.urlopen(f"http://{LOOPBACK}:{port}/metrics").read().decode()
    assert not outside
    assert 'kind="drift",model="test",status="open",variable="a",version="1"} 1.0' in metrics
    deployed = "".join(f.read_text() for f in (ROOT / "monitoring").rglob("*.*"))
    used = set(re.findall(r"riskops_(?:monitor|alert)\w*", deployed))
    assert used and used <= set(re.findall(r"# TYPE (\w+)", metrics))


def test_no_identifier_or_rare_category_reaches_the_report_or_the_snapshots(serve, home):
    frame = stays(1500, 1)
    frame.loc[:4, "ward"] = "planted ward"
    frame.loc[5:200, "ward"] = [f"planted bed {i}" for i in range(196)]
    serve(frame)
    report(frame)
    result = riskops.monitor("test")
    assert "unseen" in [alert.kind for alert in result.alerts] and result.evidence
    (snapshot,) = (home / "private/monitoring/workspace").glob("*/snapshots/*.json")
    for file in (result.report, snapshot):
        assert not re.search(r"planted (ward|bed)|[SP]1x0\d{4}", file.read_text())
