"""Chores that repeat in the background, and what is wrong with them."""

import logging
import threading
from collections.abc import Callable

from riskops.serving.http.jobs import explained


class BackgroundTasks:
    def __init__(self) -> None:
        self.problems: dict[str, str] = {}
        """Replaced and never changed, so that any thread may read it."""
        self._lock = threading.Lock()
        self._stopping = threading.Event()

    def every(self, seconds: float, name: str, task: Callable[[], None], now: bool = True) -> None:
        """Each chore has a thread, so one that hangs holds up no other. `now` waits for a run."""

        def repeat() -> None:
            if not now:
                self.attempt(name, task)
            while not self._stopping.wait(seconds):
                self.attempt(name, task)

        if now:
            self.attempt(name, task)
        threading.Thread(target=repeat, name=name, daemon=True).start()

    def attempt(self, name: str, task: Callable[[], None]) -> None:
        try:
            task()
        except Exception as error:  # Whatever went wrong, the next run must still happen.
            self.report(name, str(explained(error)))
        else:
            self.report(name, None)

    def report(self, name: str, problem: str | None) -> None:
        """A problem is printed once, when it begins."""
        with self._lock:
            if problem == self.problems.get(name):
                return
            others = {key: text for key, text in self.problems.items() if key != name}
            self.problems = others | ({name: problem} if problem else {})
        logging.getLogger(__name__).error(problem or f"The {name} problem is over.")

    def stop(self) -> None:
        self._stopping.set()
