"""Keeping the garbage collector's pauses short.

A full collection visits every object that is not frozen. BentoML keeps a timer for each request
until its timeout has passed, so a busy worker holds millions, and a pause would be 150 ms or more.
"""

import gc
import time

from riskops.serving.http.limits import REPLY_SECONDS

_MAX_UNFROZEN = 10_000


class GarbageCollector:
    """Freezes the objects that survive a collection, once there are many.

    Reference counting still frees a frozen object, but not a cycle. So when the worker has been
    idle long enough for the timers to have gone, everything is collected once more.
    """

    def __init__(self) -> None:
        self._idle_since = time.monotonic()
        self._has_frozen = False

    def note_request(self) -> None:
        self._idle_since = time.monotonic()

    def collect(self) -> None:
        """Call it several times a second, so that each call has little to visit."""
        if self._has_frozen and time.monotonic() - self._idle_since > REPLY_SECONDS:
            gc.unfreeze()
            gc.collect()
            gc.freeze()
            self._has_frozen, self._idle_since = False, time.monotonic()
        elif len(gc.get_objects()) > _MAX_UNFROZEN:
            gc.collect()
            gc.freeze()
            self._has_frozen = True
