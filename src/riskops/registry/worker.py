"""The embedded registry's service in a child process, which imports MLflow on another core.

On a thread, that import would hold Python's lock against the training for over a second.
"""

import gc
import sys
from contextlib import suppress
from subprocess import Popen

from riskops.core.errors import RefusedError, RiskopsError
from riskops.core.settings import Settings
from riskops.registry.protocol import ServiceProxy, answer
from riskops.registry.service import embedded_service


class WorkerService(ServiceProxy):
    """A request is a line with the call and its JSON. A reply is a line with a status and text."""

    def __init__(self, process: Popen[bytes]) -> None:
        self._process, self._unanswered = process, 0

    def _send(self, call: str, body: bytes) -> bytes:
        requests, replies, line = self._process.stdin, self._process.stdout, b""
        assert requests and replies
        with suppress(OSError):
            requests.write(b"%s %s\n" % (call.encode(), body))
            requests.flush()
            self._unanswered += 1
            while self._unanswered:  # Ctrl-C may have left an earlier reply unread.
                line = replies.readline()
                self._unanswered -= 1
        status, _, reply = line.partition(b" ")
        if status == b"ok":
            return bytes(reply)
        message = reply.decode("unicode_escape").strip() or "The registry's process stopped."
        raise (RefusedError if status == b"refused" else RiskopsError)(message)

    def close(self) -> None:
        self._process.communicate()


def _serve(settings: Settings) -> None:
    """Until the parent closes the pipe, or dies."""
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    from riskops.registry.mlflow.runs import import_stores

    import_stores()
    for line in sys.stdin.buffer:
        call, _, body = line.partition(b" ")
        try:
            reply = b"ok " + answer(embedded_service(settings), call.decode(), body).encode()
        except (RiskopsError, OSError) as error:
            status = b"refused " if isinstance(error, RefusedError) else b"error "
            reply = status + str(error).encode("unicode_escape")
        replies.write(reply + b"\n")
        replies.flush()


if __name__ == "__main__":
    gc.set_threshold(200_000)  # Importing makes many objects, and next to no garbage.
    with suppress(BrokenPipeError):
        _serve(Settings.from_environment())
    gc.freeze()
