"""The monitor's servers, as child processes."""

import os
import sys
from contextlib import AbstractContextManager
from subprocess import Popen

from riskops.core import settings
from riskops.core.processes import LOOPBACK, running_server

Server = AbstractContextManager[Popen[bytes]]


def trends_server(port: int) -> Server:
    return _child("The trends UI", ["riskops.monitoring.trends", str(port)], port, "/api/version")


def monitor_server(port: int, trends_port: int) -> Server:
    arguments = ["riskops", "watch", "--port", str(port), "--trends-port", str(trends_port)]
    return _child("The monitor", [*arguments, "--quiet"], port, "/healthz")


def _child(title: str, arguments: list[str], port: int, ready: str) -> Server:
    environment = os.environ | {"RISKOPS_HOME": str(settings.home())}
    command = [sys.executable, "-m", *arguments]
    return running_server(title, command, environment, LOOPBACK, port, ready)
