"""Starting and stopping the BentoML server."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from subprocess import Popen

from riskops.core import settings
from riskops.core.errors import RiskopsError
from riskops.core.processes import LOOPBACK, running_server
from riskops.registry.store import Registry
from riskops.serving.keys import require_strong
from riskops.serving.log import PredictionLog
from riskops.serving.retention import VARIABLE, check_retention, read_retention


@contextmanager
def endpoint_server(
    host: str, port: int, key: str | None, workers: int | None = None, retention: str | None = None
) -> Iterator[Popen[bytes]]:
    """Yield the server's process once it answers. What is None comes from the environment."""
    if host not in (LOOPBACK, "localhost", "::1"):
        require_strong(key)
    _check(read_retention(retention))
    folder = settings.private_folder("bentoml")
    command = [sys.executable, "-m", "bentoml", "serve", "riskops.serving.service:Service"]
    command += ["--host", host, "--port", str(port), "--working-dir", str(folder), "--quiet"]
    environment = os.environ | {
        "RISKOPS_HOME": str(settings.home()),
        "BENTOML_HOME": str(folder),
    }
    stated = {"RISKOPS_API_KEY": key, "RISKOPS_WORKERS": workers, VARIABLE: retention}
    environment |= {name: str(value) for name, value in stated.items() if value}
    with running_server("The endpoint", command, environment, host, port, "/livez") as process:
        yield process


def _check(retention: timedelta | None) -> None:
    """Refuse here, in plain words, what would otherwise stop a worker."""
    PredictionLog().close()
    if retention is None:
        return
    specs = []
    with suppress(RiskopsError):  # The server starts without its registry, and reports that.
        registry = Registry()
        for standing in registry.standings().values():
            specs += [registry.load(standing.champion).spec] if standing.champion else []
    for spec in specs:
        check_retention(retention, spec)
