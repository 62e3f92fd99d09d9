"""Starting and stopping the BentoML server."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from subprocess import Popen

from riskops.core import settings
from riskops.core.processes import running_server


@contextmanager
def endpoint_server(host: str, port: int, key: str) -> Iterator[Popen[bytes]]:
    """Yield the server's process once it is ready."""
    folder = settings.private_folder("bentoml")
    command = [sys.executable, "-m", "bentoml", "serve", "riskops.serving.service:Service"]
    command += ["--host", host, "--port", str(port), "--working-dir", str(folder), "--quiet"]
    environment = os.environ | {
        "RISKOPS_HOME": str(settings.home()),
        "RISKOPS_API_KEY": key,
        "BENTOML_HOME": str(folder),
    }
    with running_server("The endpoint", command, environment, host, port, "/readyz") as process:
        yield process
