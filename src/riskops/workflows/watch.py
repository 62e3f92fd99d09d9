"""`watch`: monitor every champion on its schedule, and keep trying to deliver its alerts."""

import threading
import time
from collections.abc import Callable
from functools import partial

from riskops.core.clock import utc_now
from riskops.core.errors import RiskopsError
from riskops.core.processes import LOOPBACK, Supervised, listen
from riskops.core.settings import Settings
from riskops.monitoring import alerts as store
from riskops.monitoring.database import opened
from riskops.monitoring.delivery import deliver
from riskops.monitoring.launch import trends_server
from riskops.monitoring.prometheus import exposition, serving_metrics
from riskops.registry.client import Registry, Version

_TICK_SECONDS = 2
_RETRY_SECONDS = 60
_STALLED_SECONDS = 3600
_EVERY_MODEL = "*"
_OUTBOX = "The outbox"


class Schedule:
    """When each check last ran is in the store, so a restart picks up where it stopped."""

    def __init__(self, tell: Callable[[str], None], settings: Settings) -> None:
        self._settings = settings
        self.failed: dict[str, float] = {}
        self.ticked = time.monotonic()
        self._tell = tell
        self._registry: Registry | None = None
        self._told: set[int | None] = set()
        self._champions: set[Version] = set()

    def tick(self) -> None:
        self._attempt(_EVERY_MODEL, self._check_what_is_due)
        self._attempt(_OUTBOX, self._deliver)
        self.ticked = time.monotonic()

    def _deliver(self) -> None:
        for failure in deliver(self._settings, only_due=True):
            self._tell(failure)

    def _check_what_is_due(self) -> None:
        self._registry = self._registry or Registry(self._settings)
        standings, now = self._registry.standings(), utc_now()
        with opened(self._settings) as db:
            for name, standing in standings.items():
                if not (standing.champion or standing.fault):
                    store.retire(db, name, None, now)
                    self.failed.pop(name, None)
            states = store.watched(db)
        for name, standing in standings.items():
            if champion := standing.champion:
                if champion not in self._champions:
                    self._champions.add(champion)
                    self._tell(f"Watching {champion}.")
                state = states.get((name, champion.number))
                last = state.checked_at if state and name not in self.failed else None
                if not (state and last and (now - last).total_seconds() < state.every_seconds):
                    self._attempt(name, partial(self._check, champion))

    def _check(self, champion: Version) -> None:
        from riskops.workflows.monitor import check_version
        from riskops.workflows.retrain import retrain_if_asked

        def retrain() -> None:
            for sentence in retrain_if_asked(champion, self._settings):
                self._tell(sentence)

        result = check_version(str(champion), self._settings)
        if result.alerts:  # Training takes long, and the other models must still be checked.
            threading.Thread(target=retrain, daemon=True).start()
        self._tell(f"Checked {champion}: {result.status}.")
        for alert in result.alerts:
            if alert.id not in self._told:
                self._tell(f"{champion}: {store.describe(alert)}")
                self._told.add(alert.id)
        for note in result.notes:
            self._tell(f"{champion}: {note}")

    def _attempt(self, name: str, work: Callable[[], None]) -> None:
        """One model's fault must not stop the others being watched."""
        if name in self.failed and time.monotonic() - self.failed[name] < _RETRY_SECONDS:
            return
        try:
            work()
        except Exception as error:
            self.failed[name] = time.monotonic()
            # Only riskops's own errors are known to hold no patient's values.
            cause = error if isinstance(error, RiskopsError) else type(error).__name__
            what = "The models" if name == _EVERY_MODEL else name
            self._tell(f"{what} could not be checked, and will be tried again: {cause}")
        else:
            self.failed.pop(name, None)


def watch(
    host: str = LOOPBACK,
    port: int = 8001,
    trends_port: int = 8002,
    tell: Callable[[str], None] = print,
    *,
    settings: Settings | None = None,
) -> None:
    """Monitor every champion on its schedule and deliver alerts, until interrupted.

    Args:
        host: The address of `/metrics` and `/healthz`.
        port: Their port.
        trends_port: The port of Evidently's UI, which is always on loopback.
        tell: Called with a sentence for each new champion, and after each check.
        settings: The store and the user. By default, those that the environment names.

    Raises:
        RiskopsError: A port is taken.

    Example:
        >>> import sys
        >>> try:
        ...     riskops.watch(port=8471, trends_port=8472, tell=sys.exit)  # Stop at the first word.
        ... except SystemExit as first_message:
        ...     print(first_message)
        Watching readmission/2.
    """
    settings = Settings.resolve(settings)
    schedule = Schedule(tell, settings)
    listen("The monitor", host, port).close()

    def is_healthy() -> bool:
        return time.monotonic() - schedule.ticked < _STALLED_SECONDS

    with (
        Supervised("The trends UI", partial(trends_server, trends_port, settings)),
        serving_metrics(host, port, lambda: exposition(set(schedule.failed), settings), is_healthy),
    ):
        while True:
            schedule.tick()
            time.sleep(_TICK_SECONDS)
