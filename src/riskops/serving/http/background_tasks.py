"""Tasks that repeat in the background, and their current errors."""

import logging
import threading
from collections.abc import Callable
from enum import StrEnum, auto

from riskops.serving.http.errors import safe_error


class Task(StrEnum):
    KEYS = auto()
    REGISTRY = auto()
    VERSION = auto()
    RETENTION = auto()
    LOG = auto()
    CHECKPOINT = auto()
    PRUNING = auto()
    CHALLENGER = auto()
    GC = auto()


class BackgroundTasks:
    def __init__(self) -> None:
        self.problems: dict[Task, str] = {}
        """Replaced and never changed, so that any thread may read it."""
        self._lock = threading.Lock()
        self._stopping = threading.Event()

    def every(self, seconds: float, name: Task, task: Callable[[], None], now: bool = True) -> None:
        """Each task has a thread, so one that hangs holds up no other. `now` waits for a run."""

        def repeat() -> None:
            if not now:
                self.attempt(name, task)
            while not self._stopping.wait(seconds):
                self.attempt(name, task)

        if now:
            self.attempt(name, task)
        threading.Thread(target=repeat, name=name, daemon=True).start()

    def attempt(self, name: Task, task: Callable[[], None]) -> None:
        try:
            task()
        except Exception as error:  # Whatever went wrong, the next run must still happen.
            self.report(name, str(safe_error(error)))
        else:
            self.report(name, None)

    def report(self, name: Task, problem: str | None) -> None:
        """A problem is printed once, when it begins."""
        with self._lock:
            if problem == self.problems.get(name):
                return
            others = {key: text for key, text in self.problems.items() if key != name}
            self.problems = others | ({name: problem} if problem else {})
        logging.getLogger(__name__).error(problem or f"The {name} problem is over.")

    def stop(self) -> None:
        self._stopping.set()
