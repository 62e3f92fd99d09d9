"""`/metrics` for Prometheus, and `/healthz`."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from prometheus_client import CollectorRegistry, Gauge, generate_latest

from riskops.core.errors import RiskopsError
from riskops.core.processes import listen
from riskops.core.settings import Settings
from riskops.monitoring.alerts import list_alerts, watched
from riskops.monitoring.database import opened

_GAUGES = {
    "rows": "Rows in the latest window.",
    "enough_data": "1 if the latest window was large enough to check.",
    "mean_risk": "The mean risk in the latest window.",
    "largest_drift": "The largest change in a variable, as a multiple of its limit.",
    "outcomes_waiting": "Predictions whose outcome window is open.",
    "outcomes_overdue": "Predictions whose window has closed without an outcome.",
    "oe_ratio": "Observed over expected events, on the latest weeks of outcomes.",
    "calibration_slope": "The calibration slope.",
    "auroc": "The area under the ROC curve.",
    "last_check_timestamp_seconds": "When the version was last checked.",
    "interval_seconds": "How often it should be checked.",
}


def exposition(failing: set[str], settings: Settings) -> bytes:
    """Read from the store, so that checks run by cron show too."""
    registry = CollectorRegistry()

    def gauge(name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(f"riskops_{name}", meaning, labels, registry=registry)

    with opened(settings) as db:
        states, alerts = watched(db), list_alerts(db, None)
        undelivered = db.execute("SELECT count(*) FROM outbox").fetchone()[0]
    gauges = {n: gauge(f"monitor_{n}", text, "model", "version") for n, text in _GAUGES.items()}
    for which, state in states.items():
        checked = (state.checked_at or state.since).replace(tzinfo=UTC).timestamp()
        clock = {"last_check_timestamp_seconds": checked, "interval_seconds": state.every_seconds}
        for name, value in (state.gauges | clock).items():
            gauges[name].labels(*which).set(value)
    labels = ("model", "version", "kind", "variable", "status")
    unresolved = gauge("alert", "Alerts that have not resolved.", *labels)
    for key, count in Counter(tuple(getattr(a, n) for n in labels) for a in alerts).items():
        unresolved.labels(*key).set(count)
    gauge("alert_deliveries_pending", "Messages not yet delivered.").set(undelivered)
    broken = gauge("monitor_failing", "1 while a scheduled check cannot run.", "model")
    for model in failing:
        broken.labels(model).set(1)
    return generate_latest(registry)


@contextmanager
def serving_metrics(
    host: str, port: int, metrics: Callable[[], bytes], is_healthy: Callable[[], bool]
) -> Iterator[None]:
    def answer(path: str) -> tuple[int, bytes]:
        if path == "/healthz":
            return (200, b"ok\n") if is_healthy() else (503, b"The schedule has stalled.\n")
        try:
            return (200, metrics()) if path == "/metrics" else (404, b"Try /metrics.\n")
        except RiskopsError:
            return 503, b"The alerts cannot be read.\n"

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            status, body = answer(self.path.partition("?")[0])
            self.send_response(status)
            self.send_header("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer((host, port), Handler, bind_and_activate=False) as server:
        server.socket.close()
        server.socket = listen("The monitor", host, port)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
