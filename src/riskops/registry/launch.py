"""Running the registry's server, in this process or as a child."""

import sys
from contextlib import AbstractContextManager
from subprocess import Popen

from riskops.core.processes import listen, running_server
from riskops.core.settings import Settings

_TITLE = "The registry"


def run_registry(host: str, port: int, settings: Settings) -> None:
    """Serve until a signal stops it."""
    import uvicorn

    from riskops.registry.mlflow.server import create_app

    listen(_TITLE, host, port).close()
    uvicorn.run(
        create_app(settings), host=host, port=port, log_level="warning", timeout_graceful_shutdown=5
    )


def registry_server(
    host: str, port: int, settings: Settings
) -> AbstractContextManager[Popen[bytes]]:
    command = [sys.executable, "-m", "riskops", "registry", "--host", host, "--port", str(port)]
    environment = settings.child_environment()
    return running_server(_TITLE, [*command, "--quiet"], environment, host, port, "/health")
