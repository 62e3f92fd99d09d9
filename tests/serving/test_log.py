import sqlite3
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
from scipy.sparse import csr_array
from serving_support import stays
from support import settings

from riskops import DataError
from riskops.cohort import builder_for
from riskops.prediction_log import LogError, Outcome, PredictionLog, store
from riskops.registry.client import Version

FIRST, SECOND = (Version("test", number, "", "", "", "") for number in (1, 2))


def scored(bundle, frame):
    return bundle.model.score(next(builder_for(bundle.model.plan, settings()).read(frame)))


def append(log, bundle, frame, version=FIRST, **how):
    return log.append(version, bundle, scored(bundle, frame), ["ward"] * len(frame), **how)


def test_reads_back_what_was_written_from_a_cursor_or_a_time(bundle, home):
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
    assert {file.stat().st_mode & 0o777 for file in home.glob("private/predictions*")} == {0o600}


def test_keeps_sparse_variables_by_name(bundle):
    encoding = bundle.model.encoding.model_copy(update={"sparse": ("I10", "E11")})
    coded = SimpleNamespace(model=replace(bundle.model, encoding=encoding), spec=bundle.spec)
    scores, log = scored(bundle, stays(3)), PredictionLog()
    rows = replace(scores.rows, sparse=csr_array(np.array([[0, 2.0], [0, 0], [1, 3]])))
    log.append(FIRST, coded, replace(scores, rows=rows), ["ward"] * 3)
    expected = [[("E11", 2)], [], [("I10", 1), ("E11", 3)]]
    assert log.read("test", 1)["sparse"].to_pylist() == expected


def test_an_outcome_reaches_both_roles_and_a_correction_wins(bundle):
    log, frame = PredictionLog(), stays(3)
    champions = append(log, bundle, frame)
    append(log, bundle, frame[:2], SECOND, champions=champions[:2])
    log.append_unscored(SECOND, champions[2:], "No field `c`.")
    event = Outcome(id=0, outcome="event", time="2024-01-09T00:00:00+01:00", treated=True)
    other = Outcome(prediction_id=champions[1].prediction_id, outcome="competing")
    assert log.record_outcomes("test", [event, other, Outcome(id=9, outcome="none")], "ehr") == [2]
    before = log.read("test", 1)
    assert before["outcome"].to_pylist() == ["event", "competing", None]
    assert before["outcome_time"][0].as_py() == datetime(2024, 1, 8, 23)
    log.record_outcomes("test", [event], "ehr")
    assert log.read("test", 1) == before
    log.record_outcomes("test", [Outcome(id="0", outcome="none")], "ehr")
    first, _, last = log.read("test", 2, unscored=True).to_pylist()
    assert (first["outcome"], first["outcome_time"], first["treated"]) == ("none", None, True)
    assert first["role"] == "challenger"
    assert first["champion_prediction_id"] == champions[0].prediction_id
    assert (last["risk"], last["not_scorable"]) == (None, "No field `c`.")
    assert log.read("test", 2).num_rows == 2


def test_an_id_scored_at_two_times_needs_the_time(bundle):
    log = PredictionLog()
    append(log, bundle, stays(2).assign(stay=7))
    with pytest.raises(DataError, match="several index times"):
        log.record_outcomes("test", [Outcome(id=7, outcome="event")], "ehr")
    log.record_outcomes("test", [Outcome(id=7, index_time="2024-01-02T10:00", outcome="event")], "")
    assert log.read("test", 1)["outcome"].to_pylist() == [None, "event"]


def test_a_rerun_adds_only_what_is_new_or_changed(bundle):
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


def test_pruning_waits_for_the_outcome_window(bundle, home):
    log = PredictionLog()
    for days, frame in ((40, stays(4)[:2]), (20, stays(4)[2:])):
        with mock.patch.object(store, "now", return_value=store.now() - days * 86_400_000_000):
            append(log, bundle, frame)
    log.record_outcomes("test", [Outcome(id=i, outcome="none") for i in range(4)], "ehr")
    log.prune(timedelta(days=1))
    assert log.read("test", 1)["id"].to_pylist() == ["2", "3"]
    file = sqlite3.connect(home / "private/predictions.db")
    left = [file.execute(f"SELECT count(*) FROM {t}").fetchone() for t in ("batches", "outcomes")]
    assert left == [(1,), (2,)]


def test_a_lost_or_newer_log_fails_loudly(bundle, home):
    log, file = PredictionLog(), home / "private/predictions.db"
    sqlite3.connect(file).execute("PRAGMA user_version = 99")
    with pytest.raises(LogError, match="format 99"):
        PredictionLog()
    file.unlink()
    with pytest.raises(LogError, match="cannot be used"):
        append(log, bundle, stays(1))
