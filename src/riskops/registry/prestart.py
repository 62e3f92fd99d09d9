"""Starting the registry's worker before a command's own imports, so that the two overlap."""

import atexit
import os
import sys
from subprocess import PIPE, Popen

from riskops.core.settings import Settings

_waiting: dict[Settings, Popen[bytes]] = {}


def prestart_worker(settings: Settings) -> None:
    """For the next training with these settings. Without a spare core it would only slow that."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    if settings.server_url or settings in _waiting or "mlflow" in sys.modules or cores < 2:
        return
    # In its own process group it outlives Ctrl-C, and so can record the interruption.
    _waiting[settings] = Popen(
        [sys.executable, "-P", "-m", "riskops.registry.worker"],
        env=settings.child_environment() | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=PIPE,
        stdout=PIPE,
        process_group=0,
    )


def take_worker(settings: Settings) -> Popen[bytes] | None:
    return _waiting.pop(settings, None)


@atexit.register
def _stop_unused() -> None:
    for process in _waiting.values():
        with process:
            process.kill()
