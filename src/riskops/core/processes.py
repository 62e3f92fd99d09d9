"""Running a server as a child process that does not outlive its parent's block."""

import http.client
import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired

from riskops.core.errors import RiskopsError

LOOPBACK = "127.0.0.1"
_START_SECONDS = 180
_STOP_SECONDS = 15
_MAX_PAUSE_SECONDS = 60
_GRACE_SECONDS = 5
# It sits in the server's process group. Its input ends when we do, however we end.
_GUARD = f"trap '' TERM; read _; kill -TERM 0; sleep {_GRACE_SECONDS}; kill -KILL 0"

Server = AbstractContextManager[Popen[bytes]]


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


def stop_with_parent() -> None:
    """For a worker that has left its server's process group, as BentoML's do."""
    parent = os.getppid()

    def wait() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(_GRACE_SECONDS)
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


class Supervised:
    """A server that is started again whenever it dies. Only its first start can raise."""

    def __init__(self, title: str, start: Callable[[], Server]) -> None:
        self._title, self._start = title, start
        self._stack, self._stopping = ExitStack(), threading.Event()
        self._thread = threading.Thread(target=self._keep_running, daemon=True)

    def __enter__(self) -> "Supervised":
        self.process = self._stack.enter_context(self._start())
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()
        self._stack.close()

    def _keep_running(self) -> None:
        log, pause = logging.getLogger(__name__), 0.2
        while not self._stopping.wait(pause):
            if self.process.poll() is None:
                continue
            log.error("%s stopped, and is being started again.", self._title)
            self._stack.close()
            try:
                self.process, pause = self._stack.enter_context(self._start()), 0.2
            except (RiskopsError, OSError) as error:
                log.error("%s", error)
                pause = min(2 * pause, _MAX_PAUSE_SECONDS)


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
    guard = Popen(
        ["/bin/sh", "-c", _GUARD],
        stdin=PIPE,
        stdout=DEVNULL,
        stderr=DEVNULL,
        process_group=process.pid,
    )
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
        guard.communicate()


def _answers(host: str, port: int, path: str) -> bool:
    with closing(http.client.HTTPConnection(host, port, timeout=2)) as connection:
        try:
            connection.request("GET", path)
            return connection.getresponse().status == 200
        except (OSError, http.client.HTTPException):
            return False
