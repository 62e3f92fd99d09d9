"""One check of a champion's log, which opens and resolves its alerts."""

import numpy as np

from riskops.core.clock import utc_now
from riskops.core.settings import Settings
from riskops.monitoring import alerts as store
from riskops.monitoring.alerts import MonitorState
from riskops.monitoring.database import opened
from riskops.monitoring.drift import MIN_ROWS
from riskops.monitoring.feeds import FeedState
from riskops.monitoring.log_window import LogReader
from riskops.monitoring.metrics.feeds import StoppedFeeds
from riskops.monitoring.metrics.traffic import PredictionTraffic
from riskops.monitoring.report import LiveChecks, MonitoringRun, check_window
from riskops.registry.client import Version

_FULL_WINDOW = 2000
_OWN = "WHERE model = ? AND version = ?"


def check_champion(
    reader: LogReader, challenger: Version | None, settings: Settings
) -> MonitoringRun:
    bundle, which, followed, now = reader.bundle, reader.which, reader.history.followed, utc_now()
    stated, position = bundle.spec.monitoring, followed.position
    with opened(settings) as db:
        store.retire(db, *which, now)
        state = store.watched(db).get(which) or MonitorState(since=now)
        (stored,) = db.execute(f"SELECT feeds FROM watched {_OWN}", which).fetchone() or (None,)
        unresolved = store.unresolved_rows(db, which)
    feeds = FeedState.model_validate_json(stored) if stored else FeedState()
    if feeds.void != position.void:  # Its runs may rest on predictions that are now void.
        feeds = FeedState()
    entries = reader.new_entries(state.cursor)
    window = reader.window(entries, challenger, state.share_in_cohort)
    counts, last = np.array(list(followed.traffic.values()), np.int64).reshape(-1, 2).T
    live = LiveChecks(
        PredictionTraffic(now=now, watched_since=state.since, max_silence=stated.silence),
        last.astype("M8[us]"),
        counts,
        StoppedFeeds(profile=bundle.profile, state=feeds, now=now),
        unresolved,
    )
    checked = check_window(f"{which[0]}/{which[1]}", window, bundle, now, live)
    results = checked.results
    # A small window goes on growing, so that frequent checks lose no power. After an alarm it
    # starts afresh, so that a repair shows soon.
    is_done = any(each.rows for each in results.alarms) or (
        results.is_checked
        and (
            results.rows >= _FULL_WINDOW
            or now - entries["logged_at"].to_numpy().min().item() >= stated.window
        )
    )
    changes = {
        "checked_at": now,
        "cursor": position.cursor if is_done else state.cursor,
        "notify": stated.notify,
        "every_seconds": stated.every.total_seconds(),
        "gauges": results.gauges,
    }
    is_usual = any((each.topic, each.state) == ("cohort", "ok") for each in results.checks)
    if is_usual and len(entries) >= MIN_ROWS and (is_done or state.share_in_cohort is None):
        share = results.rows / len(entries)
        changes["share_in_cohort"] = 0.8 * (state.share_in_cohort or share) + 0.2 * share
    taken_in = {"cursor": position.cursor, "void": position.void}
    feeds = (results.feeds or feeds).model_copy(update=taken_in)
    others = [each for each in results.checks if each.state != "alert"]
    with opened(settings) as db:
        store.save_state(db, which, state.model_copy(update=changes))
        db.execute(f"UPDATE watched SET feeds = ? {_OWN}", (feeds.model_dump_json(), *which))
        store.record_check(db, which, [*results.alarms, *others], now)
    return checked
