"""The Evidently workspace, with a project for each model, and its UI."""

import sys
from contextlib import redirect_stdout

from evidently.core.report import Snapshot
from evidently.legacy.core import new_id
from evidently.sdk.models import DashboardModel, DashboardTabModel, PanelMetric, ProjectModel
from evidently.sdk.panels import line_plot_panel
from evidently.ui.storage.local.base import LocalState
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from riskops.core.processes import LOOPBACK
from riskops.core.settings import Settings
from riskops.monitoring.metrics.summary import TREND_POINT

_DRIFT_TOPICS = ("number", "category", "sparse", "risk", "flag")
_PANELS = {
    "Alerts": {"alerts": "Not resolved"},
    "Version": {"version": "Champion"},
    "Rows": {"rows": "In the window", "outcomes_waiting": "Waiting", "outcomes_overdue": "Overdue"},
    "Drift, as a multiple of its limit": {"largest_drift": "Largest"}
    | {f"moved {topic}": "{{label}}" for topic in _DRIFT_TOPICS}
    | {"moved missing": "{{label}} missing"},
    "Mean risk": {"mean_risk": "Mean risk"},
    "Calibration, on the latest weeks of outcomes": {
        "oe_ratio": "Observed over expected",
        "oe_upper_limit": "Upper limit",
        "oe_lower_limit": "Lower limit",
        "calibration_slope": "Slope",
    },
    "Discrimination, on the latest weeks of outcomes": {"auroc": "AUROC"},
}


def save_snapshot(model: str, snapshot: Snapshot, settings: Settings) -> None:
    """Written to the workspace's files. Opening it as a `Workspace` would read every snapshot."""
    files = LocalState(_folder(settings))
    projects = map(files.read_project, files.list_projects())
    project = next((each for each in projects if each.name == model), None)
    project = project or files.write_project(ProjectModel(name=model))
    if [panel.title for panel in files.read_dashboard(project.id).panels] != list(_PANELS):
        files.write_dashboard(project.id, _dashboard())
    files.write_snapshot(project.id, new_id(), snapshot.to_snapshot_model())


def _dashboard() -> DashboardModel:
    def line(group: str, legend: str) -> PanelMetric:
        return PanelMetric(metric=TREND_POINT, metric_labels={"group": group}, legend=legend)

    panels = [
        line_plot_panel(title, [line(*each) for each in lines.items()], size="half")
        for title, lines in _PANELS.items()
    ]
    tab = DashboardTabModel(title="Trends", panels=[panel.id for panel in panels])
    return DashboardModel(tabs=[tab], panels=panels)


def _read_only(app: ASGIApp) -> ASGIApp:
    """The UI asks for its series with a POST. Every other one would change something."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        method = scope.get("method", "GET")
        is_query = method == "POST" and scope["path"].endswith("/data_series_batch")
        refusal = JSONResponse({"detail": "The trends are read-only."}, 405)
        await (app if is_query or method in ("GET", "HEAD") else refusal)(scope, receive, send)

    return guarded


def _folder(settings: Settings) -> str:
    return str(settings.private_folder("monitoring", "workspace"))


def _serve(port: int, settings: Settings) -> None:
    """The UI has no sign-in, so it is read-only, on loopback, and answers to no other name."""
    import uvicorn
    from evidently.ui.service.app import create_app, get_config
    from starlette.middleware.trustedhost import TrustedHostMiddleware

    with redirect_stdout(None):  # Evidently announces its file watcher.
        app = create_app(get_config(LOOPBACK, port, _folder(settings)))
    guarded = TrustedHostMiddleware(_read_only(app), [LOOPBACK, "localhost"])
    uvicorn.run(guarded, host=LOOPBACK, port=port, log_level="warning")


if __name__ == "__main__":
    _serve(int(sys.argv[1]), Settings.from_environment())
