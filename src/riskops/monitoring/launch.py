"""The monitor's servers, as child processes."""

import sys

from riskops.core.processes import LOOPBACK, Server, running_server
from riskops.core.settings import Settings


def trends_server(port: int, settings: Settings) -> Server:
    return _child(
        "The trends UI", ["riskops.monitoring.trends", str(port)], port, "/api/version", settings
    )


def monitor_server(port: int, trends_port: int, settings: Settings) -> Server:
    arguments = ["riskops", "watch", "--port", str(port), "--trends-port", str(trends_port)]
    return _child("The monitor", [*arguments, "--quiet"], port, "/healthz", settings)


def _child(title: str, arguments: list[str], port: int, ready: str, settings: Settings) -> Server:
    environment = settings.child_environment()
    command = [sys.executable, "-m", *arguments]
    return running_server(title, command, environment, LOOPBACK, port, ready)
