"""`monitor`: check a model's recent rows against its development data."""

from pathlib import Path

from riskops.core.frozen import Frozen
from riskops.core.masking import masked
from riskops.core.settings import private_folder
from riskops.monitoring.checks import LEAST_ROWS, check_calibration, check_variable
from riskops.monitoring.report import write_report
from riskops.monitoring.window import window_from_log, window_from_table
from riskops.sources.table import Tabular
from riskops.workflows.load import load


class Alert(Frozen):
    kind: str
    variable: str
    message: str


class Monitored(Frozen):
    name: str
    version: int
    rows: int | None
    alerts: tuple[Alert, ...] = ()
    notes: tuple[str, ...] = ()
    """What could not be checked, and why."""
    report: Path | None = None


def monitor(model: str, data: "Tabular | None" = None) -> Monitored:
    """Check the prediction log, or `data`: source rows with or without the outcome."""
    loaded = load(model)
    bundle, version = loaded.bundle, loaded.version
    window = window_from_log(version, bundle) if data is None else window_from_table(data, bundle)
    result = Monitored(name=version.name, version=version.number, rows=masked(len(window.risk)))
    if len(window.risk) < LEAST_ROWS:
        note = f"Too little data: nothing was checked. The checks need {LEAST_ROWS} rows."
        return result.model_copy(update={"notes": (note,)})
    profile, least = bundle.profile, bundle.spec.monitoring.least_shift
    variables = [
        *zip(profile.features, window.features.T, strict=True),
        (profile.risk, window.risk),
    ]
    findings = [
        finding
        for reference, values in variables
        for finding in check_variable(reference, values, window.patients, profile, least)
    ]
    if window.judged:
        findings += check_calibration(*window.judged)
    tests = sum(finding.tests for finding in findings)
    alerts = [finding for finding in findings if finding.is_alert(tests)]
    report = private_folder("monitoring") / f"{version.name}-{version.number}.html"
    write_report(findings, alerts, report)
    raised = tuple(Alert(kind=a.kind, variable=a.variable, message=a.message) for a in alerts)
    return result.model_copy(update={"alerts": raised, "notes": window.notes, "report": report})
