"""The log's guarantees, on SQLite and on PostgreSQL."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from unittest import mock

import numpy as np
import psycopg
import pytest
from scipy.sparse import csr_array
from serving_support import stays
from support import settings

from riskops import DataError
from riskops.cohort import builder_for
from riskops.core import clock
from riskops.prediction_log import LogError, Outcome, PredictionLog
from riskops.prediction_log.database import open_database
from riskops.prediction_log.schema import LOG_SCHEMA
from riskops.registry.client import Version

FIRST, SECOND = (Version("test", number, "", "", "", "") for number in (1, 2))


def scored(bundle, frame):
    return bundle.model.score(next(builder_for(bundle.model.plan, settings()).read(frame)))


def append(log, bundle, frame, version=FIRST, **how):
    return log.append(version, bundle, scored(bundle, frame), ["ward"] * len(frame), **how)


def test_reads_back_what_was_written_from_a_cursor_or_a_time(bundle, backend, home):
    log, frame = PredictionLog(), stays(40)
    assert log.read("test", 1).num_rows == 0
    append(log, bundle, frame[:10])
    between = datetime.now(UTC)
    append(log, bundle, frame[10:])
    table, scores = log.read("test", 1), scored(bundle, frame)
    assert table["risk"].to_pylist() == pytest.approx(scores.risk)
    assert table["flags"].to_pylist() == scores.flag_names
    assert table["subject"].to_pylist() == frame.patient.tolist()
    assert table["in_cohort"].to_pylist() == (frame.age >= 18).tolist()
    assert [row["a"] for row in table["variables"].to_pylist()] == frame.a.tolist()
    assert table["subgroups"].to_pylist() == frame[["ward"]].to_dict("records")
    assert log.read("test", 1, since=between) == table[10:]
    assert log.read("test", 1, after=table["cursor"][24].as_py(), limit=5) == table[25:30]
    modes = {file.stat().st_mode & 0o777 for file in home.glob("private/predictions*")}
    assert modes == ({0o600} if backend == "sqlite" else set())


def test_keeps_sparse_variables_by_name(bundle, backend):
    encoding = bundle.model.encoding.model_copy(update={"sparse": ("I10", "E11")})
    coded = SimpleNamespace(model=replace(bundle.model, encoding=encoding), spec=bundle.spec)
    scores, log = scored(bundle, stays(3)), PredictionLog()
    rows = replace(scores.rows, sparse=csr_array(np.array([[0, 2.0], [0, 0], [1, 3]])))
    log.append(FIRST, coded, replace(scores, rows=rows), ["ward"] * 3)
    expected = [[("E11", 2)], [], [("I10", 1), ("E11", 3)]]
    assert log.read("test", 1)["sparse"].to_pylist() == expected


def test_an_outcome_reaches_both_roles_and_a_correction_wins(bundle, backend):
    log, frame = PredictionLog(), stays(3)
    champions = append(log, bundle, frame)
    append(log, bundle, frame[:2], SECOND, champions=champions[:2])
    log.append_unscored(SECOND, champions[2:], "No field `c`.")
    event = Outcome(id=0, outcome="event", time="2024-01-09T00:00:00+01:00", treated=True)
    other = Outcome(prediction_id=champions[1].prediction_id, outcome="competing")
    assert log.record_outcomes(
        "test", [event, other, Outcome(id=9, outcome="none")], "ehr", "UTC"
    ) == [2]
    before = log.read("test", 1)
    assert before["outcome"].to_pylist() == ["event", "competing", None]
    assert before["outcome_time"][0].as_py() == datetime(2024, 1, 8, 23)
    log.record_outcomes("test", [event], "ehr", "UTC")
    assert log.read("test", 1) == before
    log.record_outcomes("test", [Outcome(id="0", outcome="none", correction=True)], "ehr")
    first, _, last = log.read("test", 2, unscored=True).to_pylist()
    assert (first["outcome"], first["outcome_time"], first["treated"]) == ("none", None, True)
    assert first["role"] == "challenger"
    assert first["champion_prediction_id"] == champions[0].prediction_id
    assert (last["risk"], last["not_scorable"]) == (None, "No field `c`.")
    assert log.read("test", 2).num_rows == 2


def test_an_id_scored_at_two_times_needs_the_time(bundle, backend):
    log = PredictionLog()
    append(log, bundle, stays(2).assign(stay=7))
    with pytest.raises(DataError, match="several index times"):
        log.record_outcomes("test", [Outcome(id=7, outcome="event")], "ehr")
    log.record_outcomes("test", [Outcome(id=7, index_time="2024-01-02T10:00", outcome="event")], "")
    assert log.read("test", 1)["outcome"].to_pylist() == [None, "event"]


def test_a_rerun_adds_only_what_is_new_or_changed(bundle, backend):
    log, frame = PredictionLog(), stays(4)
    first = append(log, bundle, frame[:3], once=True)
    frame.loc[1, "a"] += 1
    second = append(log, bundle, frame, once=True)
    assert [old == new for old, new in zip(first, second, strict=False)] == [True, False, True]
    table = log.read("test", 1).sort_by("id")
    assert [row["a"] for row in table["variables"].to_pylist()] == frame.a.tolist()


def test_an_outcome_dated_in_the_future_is_refused():
    with pytest.raises(ValueError, match="in the future"):
        Outcome(id=0, outcome="event", time=datetime.now(UTC) + timedelta(days=2))


def test_pruning_waits_for_the_outcome_window(bundle, backend, home):
    log = PredictionLog()
    for days, frame in ((40, stays(4)[:2]), (20, stays(4)[2:])):
        with mock.patch.object(
            clock, "time_ns", return_value=clock.time_ns() - days * 86_400 * 10**9
        ):
            append(log, bundle, frame)
    log.record_outcomes("test", [Outcome(id=i, outcome="none") for i in range(4)], "ehr")
    log.prune(timedelta(days=1))
    assert log.read("test", 1)["id"].to_pylist() == ["2", "3"]
    with open_database(LOG_SCHEMA, settings()).transaction() as db:
        tables = ("batches", "outcome_messages")
        left = [db.execute(f"SELECT count(*) FROM {table}").fetchone() for table in tables]
    assert left == [(1,), (2,)]


def test_a_lost_or_newer_log_fails_loudly(bundle, home):
    log, file = PredictionLog(), home / "private/predictions.db"
    sqlite3.connect(file).execute("PRAGMA user_version = 99")
    with pytest.raises(LogError, match="format 99"):
        PredictionLog()
    file.unlink()
    with pytest.raises(LogError, match="cannot be used"):
        append(log, bundle, stays(1))


def said(outcome, day=None, **more):
    """About stay 0, whose index time is on day 1, at 10:00."""
    time = day and datetime(2023, 12, 31) + timedelta(day)
    return Outcome(id=0, outcome=outcome, time=time, **more)


UNDO = said("none", 40, correction=True)
REDO = said("event", 12, correction=True)
STORIES = {
    "a second event": ([said("event", 10), said("event", 50)], ("event", 10)),
    "out of order": ([said("event", 50), said("event", 10)], ("event", 10)),
    "a replayed none": ([said("none", 5), said("event", 10), said("none", 5)], ("event", 10)),
    "a later none": ([said("event", 10), said("none", 40)], ("event", 10)),
    "an earlier none": ([said("none", 40), said("none", 5)], ("none", 40)),
    "death first": ([said("event", 10), said("competing", 8)], ("competing", 8)),
    "an event before the index": ([said("event", -9), said("event", 10)], ("event", 10)),
    "only one before the index": ([said("event", -9), said("none", 40)], ("none", 40)),
    "a date on the index day": ([said("event", 1), said("none", 40)], ("event", 1)),
    "a correction": ([said("event", 10), UNDO], ("none", 40)),
    "a replayed mistake": ([said("event", 10), UNDO, said("event", 10)], ("none", 40)),
    "a replayed correction": ([said("event", 10), UNDO, said("event", 20), UNDO], ("event", 20)),
    "a replay of two corrections": ([REDO, UNDO, said("event", 20)] * 2, ("event", 20)),
    "a return to a correction": ([UNDO, said("event", 20), REDO, UNDO], ("none", 40)),
    "a replay after `treated` is corrected": (
        [UNDO, said("event", 20), said(None, treated=True, correction=True), UNDO],
        ("event", 20),
    ),
}


def test_the_earliest_event_stands_until_it_is_corrected(bundle, backend):
    log, found = PredictionLog(), {}
    for id_, (story, (messages, _)) in enumerate(STORIES.items()):
        append(log, bundle, stays(1).assign(stay=id_))
        log.record_outcomes("test", [m.model_copy(update={"id": str(id_)}) for m in messages], "")
        row = log.read("test", 1).to_pylist()[-1]
        found[story] = row["outcome"], (row["outcome_time"] - datetime(2023, 12, 31)).days
    assert found == {story: expected for story, (_, expected) in STORIES.items()}


def test_an_outcome_waits_for_its_prediction(bundle, backend):
    log, later = PredictionLog(), Outcome(id=0, index_time="2024-01-02T10:00", outcome="none")
    assert log.record_outcomes("test", [said("event", 10), later], "ehr") == [0, 1]
    append(log, bundle, stays(3).assign(stay=0))
    assert log.read("test", 1)["outcome"].to_pylist() == ["event", "none", None]


def test_the_last_prediction_before_the_outcome_is_judged_unless_void(bundle, backend):
    log, times = PredictionLog(), []
    for step in range(4):
        times.append(clock.utc_now())
        append(log, bundle, stays(1).assign(a=step))
        log.record_outcomes("test", [said("none", 3) if step < 2 else said("event", 10)], "ehr")
    assert log.read("test", 1)["judged"].to_pylist() == [False, False, True, False]
    log.void("test", times[2], times[3], "The feed sent zeros", "me")
    table = log.read("test", 1)
    assert table["judged"].to_pylist() == [False, True, False, False]
    assert table["voided"].to_pylist() == [False, False, True, False]


def test_a_zoned_time_goes_on_the_models_clock_or_is_refused(bundle):
    log, sent = PredictionLog(), [Outcome(id=0, outcome="event", time="2024-01-09T03:00:00Z")]
    append(log, bundle, stays(1))
    with pytest.raises(DataError, match="time zone"):
        log.record_outcomes("test", sent, "ehr")
    log.record_outcomes("test", sent, "ehr", "America/New_York")
    assert log.read("test", 1)["outcome_time"][0].as_py() == datetime(2024, 1, 8, 22)


def test_a_reader_misses_no_row_that_commits_out_of_order(bundle, log_uri, monkeypatch):
    monkeypatch.setenv("RISKOPS_LOG_URI", log_uri)
    log = PredictionLog()
    with psycopg.connect(log_uri) as slow, ThreadPoolExecutor() as threads:
        slow.execute(
            "INSERT INTO predictions (model, version, episode, logged_at, flags) "
            "VALUES ('test', 1, 'slow', 1, '[]')"
        )
        append(log, bundle, stays(1))
        reading = threads.submit(log.read, "test", 1, variables=False)
        with pytest.raises(TimeoutError):
            reading.result(0.3)
        slow.commit()
        assert reading.result(5)["cursor"].to_pylist() == [1, 2]
        slow.execute(
            "SELECT pg_terminate_backend(pid, 2000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid != pg_backend_pid()"
        )
    assert append(log, bundle, stays(1))
