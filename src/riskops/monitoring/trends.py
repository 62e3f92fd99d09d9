"""The Evidently workspace, with a project for each model, and its UI."""

import sys
from contextlib import redirect_stdout

from evidently.core.report import Snapshot
from evidently.sdk.models import PanelMetric
from evidently.sdk.panels import line_plot_panel
from evidently.ui.workspace import Workspace

from riskops.core.processes import LOOPBACK
from riskops.core.settings import Settings
from riskops.monitoring.metrics.summary import TREND_POINT

_DRIFT_TOPICS = ("number", "category", "sparse", "risk", "flag")
_PANELS = {
    "Alerts": {"alerts": "Checks that alarm"},
    "Rows": {"rows": "In the window", "outcomes_waiting": "Waiting", "outcomes_overdue": "Overdue"},
    "Drift, as a multiple of its limit": {"largest_drift": "Largest"}
    | {f"moved {topic}": "{{label}}" for topic in _DRIFT_TOPICS}
    | {"moved missing": "{{label}} missing"},
    "Mean risk": {"mean_risk": "Mean risk"},
    "Calibration": {"oe_ratio": "Observed over expected", "calibration_slope": "Slope"},
    "Discrimination": {"auroc": "AUROC"},
}


def save_snapshot(model: str, snapshot: Snapshot, settings: Settings) -> None:
    workspace = Workspace.create(_folder(settings))
    project = next(iter(workspace.search_project(model)), None)
    if project is None:
        project = workspace.create_project(model)
        for title, lines in _PANELS.items():
            values = [
                PanelMetric(metric=TREND_POINT, metric_labels={"group": group}, legend=legend)
                for group, legend in lines.items()
            ]
            project.dashboard.add_panel(line_plot_panel(title, values, size="half"), tab="Trends")
    workspace.add_run(project.id, snapshot)


def _folder(settings: Settings) -> str:
    return str(settings.private_folder("monitoring", "workspace"))


def _serve(port: int, settings: Settings) -> None:
    """The UI has no sign-in, so it listens on loopback and answers to no other name."""
    import uvicorn
    from evidently.ui.service.app import create_app, get_config
    from starlette.middleware.trustedhost import TrustedHostMiddleware

    with redirect_stdout(None):  # Evidently announces its file watcher.
        app = create_app(get_config(LOOPBACK, port, _folder(settings)))
    guarded = TrustedHostMiddleware(app, [LOOPBACK, "localhost"])
    uvicorn.run(guarded, host=LOOPBACK, port=port, log_level="warning")


if __name__ == "__main__":
    _serve(int(sys.argv[1]), Settings.from_environment())
