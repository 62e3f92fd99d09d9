"""Running the registry's server, in this process or as a child."""

import os
import sys
from contextlib import AbstractContextManager
from subprocess import Popen

from riskops.core import settings
from riskops.core.processes import listen, running_server

_TITLE = "The registry"


def run_registry(host: str, port: int) -> None:
    """Serve until a signal stops it."""
    import uvicorn

    from riskops.registry.server import create_app

    listen(_TITLE, host, port).close()
    uvicorn.run(
        create_app(), host=host, port=port, log_level="warning", timeout_graceful_shutdown=5
    )


def registry_server(host: str, port: int) -> AbstractContextManager[Popen[bytes]]:
    command = [sys.executable, "-m", "riskops", "registry", "--host", host, "--port", str(port)]
    environment = os.environ | {"RISKOPS_HOME": str(settings.home())}
    return running_server(_TITLE, [*command, "--quiet"], environment, host, port, "/health")
