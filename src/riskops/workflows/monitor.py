"""`monitor`: check a model's recent rows against its development data, and its outcomes."""

import os
import shlex
from pathlib import Path
from typing import Literal

from riskops.core.clock import utc_now
from riskops.core.errors import RiskopsError
from riskops.core.files import replacing
from riskops.core.frozen import Frozen
from riskops.core.masking import masked
from riskops.core.settings import Settings
from riskops.evidence.evidence import Evidence
from riskops.monitoring.alerts import Alert, list_alerts
from riskops.monitoring.champion import check_champion
from riskops.monitoring.database import opened
from riskops.monitoring.delivery import deliver
from riskops.monitoring.log_window import reading_log
from riskops.monitoring.outcome_file import record_file
from riskops.monitoring.outcomes import OutcomeProgress
from riskops.monitoring.periods import CalibrationPeriod
from riskops.monitoring.report import MonitoringRun, check_window
from riskops.monitoring.trends import save_snapshot
from riskops.monitoring.window import window_from_data
from riskops.registry.client import Registry, Version
from riskops.sources.tables.raw import Tabular
from riskops.spec.data import FileOptions
from riskops.workflows.retrain import retrain_if_asked


class Monitored(Frozen):
    name: str
    version: int
    rows: int | None
    status: Literal["alert", "acknowledged", "ok", "too little data"]
    alerts: tuple[Alert, ...]
    """For the champion's log, all that have not resolved."""
    outcomes: OutcomeProgress
    evidence: Evidence | None
    """On the latest judged predictions: 20,000, or more if they expect few events."""
    periods: tuple[CalibrationPeriod, ...]
    """Calibration by period of index time, for each version that has been the champion."""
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
    result = check_version(model, settings, data, source, outcomes)
    if not any(alert.id for alert in result.alerts):
        return result
    version = Registry(settings).resolve(f"{result.name}/{result.version}")
    retrained = retrain_if_asked(version, settings)
    return result.model_copy(update={"notes": (*result.notes, *retrained)})


def check_version(
    model: str,
    settings: Settings,
    data: "Tabular | None" = None,
    source: bool = False,
    outcomes: "Tabular | None" = None,
) -> Monitored:
    """All that `monitor` does, short of retraining."""
    registry, now = Registry(settings), utc_now()
    version = registry.resolve(model)
    bundle = registry.load(version)
    notes = []
    if outcomes is not None:
        own = {key: getattr(bundle.spec.data, key, None) for key in ("date_format", "encoding")}
        options = FileOptions.model_validate({key: value for key, value in own.items() if value})
        notes = record_file(version.name, outcomes, options, bundle.model.plan.time_zone, settings)
    standing = registry.standings().get(version.name)
    is_live, named = False, None
    if source or data is not None:
        checked = check_window(
            str(version), window_from_data(data, bundle, now, settings), bundle, now
        )
        is_path = isinstance(data, str | os.PathLike) and "://" not in str(data)
        named = shlex.quote(str(data)) if is_path else "DATA"
    elif standing and standing.champion == version:
        with reading_log(version, bundle, True, settings) as reader:
            checked, is_live = check_champion(reader, standing.challenger, settings), True
    else:
        with reading_log(version, bundle, False, settings) as reader:
            window = reader.window(reader.new_entries(0), None, None)
        checked = check_window(str(version), window, bundle, now)
    if is_live:
        notes += deliver(settings)
        with opened(settings) as db:
            alerts = list_alerts(db, version.name)
    else:
        which = {"model": version.name, "version": version.number}
        alerts = [
            Alert.model_validate(
                which
                | {key: getattr(each, key) for key in ("kind", "variable", "size", "since")}
                | {"message": each.message(str(version), named)}
            )
            for each in checked.results.alarms
        ]
    checked.results.notes += notes
    return _result(version, checked, alerts, settings, is_live)


def _result(
    version: Version, checked: MonitoringRun, alerts: list[Alert], settings: Settings, is_live: bool
) -> Monitored:
    results, snapshot, now = checked.results, checked.snapshot(alerts), utc_now()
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
        periods=tuple(results.periods),
        expected=results.expected,
        notes=tuple(results.notes),
        report=report,
    )
