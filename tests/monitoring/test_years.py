"""A live model, over months and years, on a clock that the tests control."""

import json
import socket
import threading
import time
from contextlib import closing, suppress
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from monitoring_support import (
    FAULTS,
    START,
    discharges,
    follow_advice,
    live_bundle,
    live_model,
    three_years,
)
from registry_support import acting
from support import settings

import riskops
from riskops.core.processes import LOOPBACK
from riskops.monitoring import delivery
from riskops.prediction_log import Outcome
from riskops.prediction_log.changes import LogChanges
from riskops.registry.client import Registry


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("live")


@pytest.fixture(scope="module")
def bundle(folder):
    return live_bundle(folder)


@pytest.fixture
def model(bundle):
    with live_model(bundle) as live:
        yield live


def past(model, days, rows=60, odds=lambda day: 1.0):
    """Score the stays of some earlier days at once."""
    frame = pd.concat([discharges(rows, day, odds(day)) for day in days], ignore_index=True)
    return frame.assign(risk=model.score(frame))


def kinds(result):
    return [alert.kind for alert in result.alerts]


def monitoring(bundle, **keys):
    return {"monitoring": json.loads(bundle.spec.monitoring.model_dump_json()) | keys}


@pytest.mark.slow
def test_three_years_raise_each_true_alert_and_no_other(bundle):
    alerts, last = three_years(bundle, every=7)
    incidents = [alert for alert in alerts if alert.incident == alert.id]
    assert [alert.kind for alert in incidents] == list(FAULTS)
    for alert in alerts:
        (cause,) = (each for each in incidents if each.id == alert.incident)
        first, end = (START + timedelta(day) for day in FAULTS[cause.kind])
        assert first <= alert.opened_at <= end + timedelta(7), alert
        assert alert.status == "resolved" and alert.resolved_at <= end + timedelta(28), alert
    for alert in incidents:
        if alert.kind in ("silence", "unit", "frozen", "cohort"):
            assert abs(alert.since - START - timedelta(FAULTS[alert.kind][0])) < timedelta(2)
    assert (last.status, last.version) == ("ok", 2)
    assert {period.version for period in last.periods} == {1, 2}


def test_resent_rows_are_judged_once_and_a_void_takes_them_out(backend, model):
    frame = pd.concat([discharges(100, day) for day in range(-70, -40)])
    model.score(frame.assign(marker=frame.marker + 2))
    model.day = 1
    model.score(frame)
    model.report(frame)
    model.score(frame.assign(y=0)[:500])
    result = riskops.monitor("test")
    assert (result.status, result.outcomes.judged) == ("ok", (frame.age >= 18).sum())
    assert result.evidence.model["oe_ratio"].estimate == pytest.approx(1, abs=0.1)
    riskops.void("test", "2030-01-02", "2030-01-02", "A mistake")
    result = riskops.monitor("test")
    assert (
        "calibration" in kinds(result) and "by author on 2030-01-02: A mistake" in result.notes[0]
    )
    registry = Registry(settings())
    assert b"A mistake" in registry.attachments(registry.resolve("test"))["voids.txt"]


def test_advice_to_recalibrate_warns_of_predictions_from_a_faulty_feed(model):
    frame = pd.concat([discharges(100, day) for day in range(-50, -40)])
    model.score(frame.assign(weight=frame.weight * 2.2))
    model.report(frame)
    advice = [a.message for a in riskops.monitor("test").alerts if "recalibrate" in a.message]
    assert advice and all("Void any predictions from a faulty feed" in each for each in advice)
    with pytest.raises(riskops.DataError, match="while `weight` was faulty"):
        riskops.recalibrate("test")


@pytest.mark.parametrize("last", ["2030-01-01T12:00", "2030-01-01 13:00:00+01:00"])
def test_a_void_includes_all_of_its_last_minute_or_second(model, last):
    model.score(discharges(5, 0))
    model.day = 1
    model.score(discharges(5, 1))
    riskops.void("test", "2030-01-01T11:00", last, "A mistake")
    assert model.log.read("test", 1)["voided"].to_pylist() == [True] * 5 + [False] * 5


def test_a_check_reads_only_what_is_new_or_corrected(model, monkeypatch):
    frame = past(model, range(-100, -40), 100)
    model.report(frame)
    before, read, entries = riskops.monitor("test").evidence.events, [], LogChanges.entries
    monkeypatch.setattr(LogChanges, "entries", lambda *a: read.append(len(a[2])) or entries(*a))
    assert riskops.monitor("test").evidence.events == before and not sum(read)
    stay = frame.query("y == 1 and age >= 18").stay.iloc[0]
    model.send([Outcome(id=stay, outcome="none", correction=True)])
    assert riskops.monitor("test").evidence.events == before - 1 and sum(read) == 1024


def test_a_stuck_flag_is_caught_at_150_rows_a_week_and_resolves(model):
    found = []
    for model.day in range(0, 49, 7):
        frame = discharges(150, model.day)
        model.score(frame.assign(dialysis=0) if model.day in (7, 14, 21) else frame)
        found.append(
            [alert.variable for alert in riskops.monitor("test").alerts if alert.kind == "frozen"]
        )
        model.report(frame, time=None)
    assert found[0] == found[-1] == [] and found[2] == found[3] == ["dialysis"]


def test_a_blind_monitor_says_so(model):
    frame = past(model, range(-80, -40))
    result = riskops.monitor("test")
    assert kinds(result) == ["overdue"] and result.alerts[0].since == START - timedelta(80)
    model.report(frame[frame.y == 1])
    assert kinds(riskops.monitor("test")) == ["overdue"]
    model.report(frame)
    model.score(discharges(60, 0).assign(age=np.nan))
    assert kinds(riskops.monitor("test")) == ["cohort"]


def test_a_source_that_cannot_be_read_is_an_alert(bundle, folder):
    with live_model(bundle, **monitoring(bundle, outcomes="source")):
        (folder / "rows.csv").rename(folder / "gone.csv")
        try:
            assert kinds(riskops.monitor("test")) == ["source"]
        finally:
            (folder / "gone.csv").rename(folder / "rows.csv")
        assert not riskops.monitor("test").alerts


def test_treating_those_who_look_ill_raises_no_alert(model):
    frame, rng = past(model, range(-140, -40), 200), np.random.default_rng(0)
    flagged = model.scorer.model.cutoffs["call"].flags(frame.risk.to_numpy())
    treated = flagged & (rng.random(len(frame)) < np.where(frame.y, 0.8, 0.3))
    frame.loc[treated & (rng.random(len(frame)) < 0.6), "y"] = 0
    model.report(frame[treated], treated=True)
    model.report(frame[~treated])
    result = riskops.monitor("test")
    assert result.status == "ok"
    assert any("`flagged`" in note and "Treatment" in note for note in result.notes)
    with pytest.raises(riskops.DataError, match="treated because of the flag"):
        riskops.recalibrate("test")


def test_a_change_in_everyone_is_one_dated_incident_whose_advice_works(model, browser, tmp_path):
    model.report(past(model, range(-180, -40), 100, lambda day: 2.1 if day >= -80 else 1))
    result = riskops.monitor("test")
    first = result.alerts[0]
    assert (first.kind, first.variable) == ("calibration", "risk")
    assert {(alert.incident, alert.since) for alert in result.alerts} == {(first.id, first.since)}
    assert not [alert for alert in result.alerts if "=" in alert.variable]
    assert abs(first.since - (START - timedelta(80))) <= timedelta(5)
    assert result.periods[-1].lower > 1.2 > result.periods[1].oe_ratio
    assert follow_advice(first).exit_code == 0
    new = riskops.load("test/2")
    fresh = discharges(20_000, 0, 2.1)
    assert fresh.y.sum() / new.predict(fresh).risk.sum() == pytest.approx(1, abs=0.08)
    assert new.bundle.model.plan.model_dump() == model.scorer.model.plan.model_dump()
    assert not new.version.approver
    with closing(browser.new_page(viewport={"width": 1300, "height": 1800})) as page:
        page.goto(result.report.as_uri())
        for text in ("Limit 1.20", "Version 1", "Only 2029-10-25 to 2029-11-21"):
            page.get_by_text(text).first.wait_for()
        page.screenshot(path=tmp_path / "periods.png")


def test_the_report_and_the_trend_keep_every_open_alert(model, browser, home, tmp_path):
    sound = past(model, range(-30, -15), 100)
    pounds = pd.concat([discharges(100, day) for day in range(-15, 0)]).eval(
        "weight = weight * 2.2"
    )
    model.score(pounds)
    first = riskops.monitor("test").alerts
    assert (first[0].kind, first[0].variable, len(sound)) == ("unit", "weight", 1500)
    model.day = 1
    model.score(discharges(60, 1).eval("weight = weight * 2.2"))
    result = riskops.monitor("test")
    assert result.alerts == first == tuple(riskops.alerts("test")) and len(first) > 1
    assert {alert.since for alert in first} == {START - timedelta(15, hours=-8)}
    with closing(browser.new_page(viewport={"width": 1300, "height": 1000})) as page:
        page.goto(result.report.as_uri())
        for alert in first:
            page.get_by_text(f"Alert {alert.id} ({alert.kind})").wait_for()
            page.get_by_text(alert.message.replace("`", "")).wait_for()
        page.screenshot(path=tmp_path / "alerts.png")
    for file in home.glob("private/monitoring/workspace/*/snapshots/*.json"):
        points = json.loads(file.read_text())["metric_results"].values()
        assert [p["value"] for p in points if p["display_name"] == "alerts"] == [len(first)]


def test_a_spec_can_ask_for_retraining_and_a_person_still_approves(bundle, folder):
    before = (folder / "rows.csv").read_bytes()
    with live_model(bundle, **monitoring(bundle, retrain=True)) as model:
        with pytest.raises(riskops.DataError, match="same as test/1"):
            riskops.retrain("test")
        model.report(past(model, range(-80, -40), odds=lambda _: 2.1))
        discharges(3000, -35, 2.1).to_csv(folder / "rows.csv", index=False)
        try:
            notes = [riskops.monitor("test").notes for _ in range(2)]
        finally:
            (folder / "rows.csv").write_bytes(before)
        assert "test/2 was trained" in notes[0][-1] and "was trained" not in str(notes[1])
        assert riskops.models().version.tolist().count(2) == 1
        assert riskops.load("test").version.number == 1
        with acting("reviewer"):
            riskops.approve("test/2")


@pytest.mark.parametrize("words", [("1.0", "0.0", ""), ("Y", "N", "NULL"), ("event", "None", "NA")])
def test_a_file_of_outcomes_is_read_like_any_table(model, tmp_path, words):
    frame = past(model, [-40], 3)
    lines = [f"{stay},{word}" for stay, word in zip(frame.stay, words, strict=True)]
    (tmp_path / "outcomes.csv").write_text("\n".join(["id,outcome", *lines]))
    riskops.monitor("test", outcomes=tmp_path / "outcomes.csv")
    assert model.log.read("test", 1)["outcome"].to_pylist() == ["event", "none", None]


def test_a_webhook_that_trickles_holds_up_no_other(bundle, monkeypatch):
    stop, received = threading.Event(), []

    def answer(server, is_slow):
        with suppress(OSError), server.accept()[0] as connection:
            received.append((is_slow, connection.recv(1 << 16)[:4]))
            connection.sendall(b"HTTP/1.1 200 OK\r\nX-Padding: ")
            while is_slow and not stop.wait(0.05):
                connection.sendall(b"x")
            connection.sendall(b"\r\nContent-Length: 0\r\n\r\n")
            stop.wait(10)

    monkeypatch.setattr(delivery, "TIMEOUT_SECONDS", 0.5)
    with socket.create_server((LOOPBACK, 0)) as slow, socket.create_server((LOOPBACK, 0)) as quick:
        urls = [f"http://{LOOPBACK}:{each.getsockname()[1]}/hook" for each in (slow, quick)]
        for server in (slow, quick):
            threading.Thread(target=answer, args=(server, server is slow), daemon=True).start()
        with live_model(bundle, **monitoring(bundle, notify=urls)) as model:
            model.score(discharges(60, 0).assign(age=np.nan))
            started = time.monotonic()
            failures = [note for note in riskops.monitor("test").notes if "Delivery" in note]
        stop.set()
    assert time.monotonic() - started < 9 and (False, b"POST") in received
    assert len(failures) == 1 and urls[0] in failures[0] and "no whole answer" in failures[0]
