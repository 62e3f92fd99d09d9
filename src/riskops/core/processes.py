"""Running a server as a child process that does not outlive its parent's block."""

import http.client
import os
import signal
import socket
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from subprocess import DEVNULL, Popen, TimeoutExpired

from riskops.core.errors import RiskopsError

LOOPBACK = "127.0.0.1"
_START_SECONDS = 180
_STOP_SECONDS = 15


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


def listen(title: str, host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise RiskopsError(f"{title} cannot listen on {host}:{port}: {reason}.") from None


def first_to_stop(processes: Mapping[str, Popen[bytes]]) -> str:
    """Wait until one of the processes has ended, and give its name."""
    while not (ended := [name for name, each in processes.items() if each.poll() is not None]):
        time.sleep(0.2)
    return ended[0]


@contextmanager
def running_server(
    title: str,
    command: Sequence[str],
    environment: Mapping[str, str],
    host: str,
    port: int,
    ready: str,
) -> Iterator[Popen[bytes]]:
    """Yield the process once the path `ready` answers; stop it and its children afterwards."""
    listen(title, host, port).close()
    process = Popen(command, env=environment, stdin=DEVNULL, stdout=sys.__stderr__, process_group=0)
    try:
        deadline = time.monotonic() + _START_SECONDS
        while not _answers(LOOPBACK if host == "0.0.0.0" else host, port, ready):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RiskopsError(f"{title} did not start. Its own messages are above.")
            time.sleep(0.1)
        yield process
    finally:
        process.terminate()
        with suppress(TimeoutExpired, KeyboardInterrupt):  # A second Ctrl-C cuts the wait short.
            process.wait(_STOP_SECONDS)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _answers(host: str, port: int, path: str) -> bool:
    with closing(http.client.HTTPConnection(host, port, timeout=2)) as connection:
        try:
            connection.request("GET", path)
            return connection.getresponse().status == 200
        except (OSError, http.client.HTTPException):
            return False
