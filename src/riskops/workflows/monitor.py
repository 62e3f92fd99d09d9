"""`monitor`: check a model's recent rows against its development data, and its outcomes."""

from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Literal

import pyarrow as pa
from filelock import FileLock

from riskops.artifact.bundle import Bundle
from riskops.core.errors import RiskopsError
from riskops.core.files import replacing
from riskops.core.frozen import Frozen
from riskops.core.masking import masked
from riskops.core.settings import Settings
from riskops.evidence.evidence import Evidence
from riskops.monitoring import alerts as store
from riskops.monitoring.alerts import Alert, MonitorState
from riskops.monitoring.delivery import deliver
from riskops.monitoring.metrics.traffic import PredictionTraffic
from riskops.monitoring.outcome_file import record_file
from riskops.monitoring.outcomes import OutcomeProgress
from riskops.monitoring.report import MonitoringRun, check_window
from riskops.monitoring.trends import save_snapshot
from riskops.monitoring.window import Window, in_cohort, window_from_data, window_from_log
from riskops.prediction_log import PredictionLog
from riskops.registry.client import Registry, Version
from riskops.sources.tables.raw import Tabular
from riskops.spec.data import FileOptions

_FULL_WINDOW = 2000


class Monitored(Frozen):
    name: str
    version: int
    rows: int | None
    status: Literal["alert", "acknowledged", "ok", "too little data"]
    alerts: tuple[Alert, ...]
    """For the champion's log, all that have not resolved."""
    outcomes: OutcomeProgress
    evidence: Evidence | None
    expected: dict[str, float]
    """What the risks imply, assuming that they are still calibrated."""
    notes: tuple[str, ...]
    """What could not be checked or delivered, and why."""
    report: Path


def monitor(
    model: str,
    data: "Tabular | None" = None,
    *,
    source: bool = False,
    outcomes: "Tabular | None" = None,
    settings: Settings | None = None,
) -> Monitored:
    """Check a model's recent rows for data faults, drift and miscalibration.

    By default it checks the prediction log. Only the champion's log opens and resolves alerts.

    Args:
        model: `name` for the champion, or `name/3` for a version.
        data: Rows as the source holds them, with or without the outcome, in place of the log.
        source: Check the new rows of the spec's own source, in place of the log.
        outcomes: A table of outcomes to add to the log first.
        settings: The store and the user. By default, those that the environment names.

    Returns:
        The `status`, the `alerts` and the `report`'s path. An alert raises nothing.

    Raises:
        RiskopsError: There is no such model or version.
        DataError: The data cannot be read.

    Example:
        >>> riskops.monitor("readmission", "other_site.csv").status
        'ok'
    """
    settings = Settings.resolve(settings)
    if source + (data is not None) + (outcomes is not None) > 1:
        raise RiskopsError("Give only one of `data`, `source` and `outcomes`.")
    registry, now = Registry(settings), store.utc_now()
    version = registry.resolve(model)
    bundle = registry.load(version)
    notes = []
    if outcomes is not None:
        own = {key: getattr(bundle.spec.data, key, None) for key in ("date_format", "encoding")}
        options = FileOptions.model_validate({key: value for key, value in own.items() if value})
        notes = record_file(version.name, outcomes, options, bundle.model.plan.time_zone, settings)
    standing = registry.standings().get(version.name)
    if source or data is not None:
        window: Window | None = window_from_data(data, bundle, now, settings)
    elif standing and standing.champion == version:
        with FileLock(settings.private_folder("monitoring") / f"{version.name}.lock"):
            return _monitor_champion(version, bundle, standing.challenger, notes, settings)
    else:
        window = _read_log(version, bundle, None, 0, now, settings)[0]
    checked = check_window(str(version), window, bundle, now)
    results = checked.results
    results.notes += notes
    which = {"model": version.name, "version": version.number}
    alerts = [
        Alert.model_validate(which | {"kind": f.kind, "variable": f.variable, "message": f.message})
        for f in results.alarms
    ]
    return _result(version, checked, alerts, now, settings, is_live=False)


def _monitor_champion(
    version: Version,
    bundle: Bundle,
    challenger: Version | None,
    notes: list[str],
    settings: Settings,
) -> Monitored:
    stated, which, now = bundle.spec.monitoring, (version.name, version.number), store.utc_now()
    with store.opened(settings) as db:
        store.retire(db, *which, now)
        state = store.watched(db).get(which) or MonitorState(since=now)
    window, log = _read_log(version, bundle, challenger, state.cursor, now, settings)
    logged, cursors = log["logged_at"].to_numpy(), log["cursor"].to_numpy()
    traffic = PredictionTraffic(now=now, watched_since=state.since, max_silence=stated.silence)
    checked = check_window(str(version), window, bundle, now, (traffic, logged))
    results = checked.results
    # A small window goes on growing, so that frequent checks lose no power. After an alarm it
    # starts afresh, so that a repair shows soon.
    is_done = results.is_checked and (
        results.rows >= _FULL_WINDOW
        or now - logged[cursors > state.cursor].min().item() >= stated.window
        or any(each.rows for each in results.alarms)
    )
    state = MonitorState(
        since=state.since,
        checked_at=now,
        cursor=int(cursors.max()) if is_done else state.cursor,
        notify=stated.notify,
        every_seconds=stated.every.total_seconds(),
        gauges=results.gauges,
    )
    others = [each for each in results.checks if each.state != "alert"]
    with store.opened(settings) as db:
        store.record_check(db, which, [*results.alarms, *others], state, now)
        alerts = store.list_alerts(db, version.name)
    alarming = {(each.kind, each.variable) for each in results.alarms}
    if earlier := [
        f"{a.kind} `{a.variable}`" for a in alerts if (a.kind, a.variable) not in alarming
    ]:
        results.notes.append(f"Still open from earlier checks: {', '.join(earlier)}.")
    results.notes += [*notes, *deliver(settings)]
    return _result(version, checked, alerts, now, settings, is_live=True)


def _read_log(
    version: Version,
    bundle: Bundle,
    challenger: Version | None,
    after: int,
    now: datetime,
    settings: Settings,
) -> tuple[Window | None, pa.Table]:
    with closing(PredictionLog(settings)) as logs:
        log = logs.read(version.name, version.number)
        comparators = {
            f"challenger {each}": logs.read(each.name, each.number, variables=False)
            for each in filter(None, [challenger])
        }
    if not len(inside := in_cohort(log)):
        return None, log
    return window_from_log(inside, bundle, after, now, comparators, settings), log


def _result(
    version: Version,
    checked: MonitoringRun,
    alerts: list[Alert],
    now: datetime,
    settings: Settings,
    is_live: bool,
) -> Monitored:
    results, snapshot = checked.results, checked.snapshot()
    name = f"{version.name}-{version.number}-{now:%Y%m%d-%H%M%S-%f}.html"
    # The workspace keeps the champion's earlier reports, in far less room than their pages take.
    report = settings.private_folder("monitoring") / (f"{version.name}.html" if is_live else name)
    with replacing(report) as draft:
        snapshot.save_html(str(draft))
    if is_live:
        save_snapshot(version.name, snapshot, settings)
    is_open = any(alert.status == "open" for alert in alerts)
    quiet: Literal["ok", "too little data"] = "ok" if results.is_checked else "too little data"
    return Monitored(
        name=version.name,
        version=version.number,
        rows=masked(results.rows),
        status="alert" if is_open else "acknowledged" if alerts else quiet,
        alerts=tuple(alerts),
        outcomes=results.progress,
        evidence=results.evidence,
        expected=results.expected,
        notes=tuple(results.notes),
        report=report,
    )
