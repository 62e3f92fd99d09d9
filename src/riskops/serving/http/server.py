"""Starting and stopping the BentoML server."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from subprocess import Popen

from riskops.core.errors import RiskopsError
from riskops.core.processes import LOOPBACK, running_server
from riskops.core.settings import Settings
from riskops.prediction_log import PredictionLog
from riskops.registry.client import Registry
from riskops.serving.keys import require_strong
from riskops.serving.retention import check_retention, read_retention


@contextmanager
def endpoint_server(host: str, port: int, settings: Settings) -> Iterator[Popen[bytes]]:
    """Yield the server's process once it answers."""
    if host not in (LOOPBACK, "localhost", "::1"):
        require_strong(settings)
    _check(settings)
    folder = settings.private_folder("bentoml")
    command = [sys.executable, "-m", "bentoml", "serve", "riskops.serving.http.service:Service"]
    command += ["--host", host, "--port", str(port), "--working-dir", str(folder), "--quiet"]
    environment = settings.child_environment() | {"BENTOML_HOME": str(folder)}
    with running_server("The endpoint", command, environment, host, port, "/livez") as process:
        yield process


def _check(settings: Settings) -> None:
    """Refuse here, in plain words, what would otherwise stop a worker."""
    PredictionLog(settings).close()
    if (retention := read_retention(settings)) is None:
        return
    specs = []
    with suppress(RiskopsError):  # The server starts without its registry, and reports that.
        registry = Registry(settings)
        for standing in registry.standings().values():
            specs += [registry.load(standing.champion).spec] if standing.champion else []
    for spec in specs:
        check_retention(retention, spec)
