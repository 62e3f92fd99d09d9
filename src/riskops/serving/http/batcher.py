"""Deciding where and when a request is scored."""

import asyncio
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import orjson

from riskops.prediction_log import PredictionLog
from riskops.serving.http.errors import overloaded
from riskops.serving.http.jobs import Job, score_and_log
from riskops.serving.http.limits import MAX_LONG_REQUESTS, SHORT_BYTES, STALLED_SECONDS
from riskops.serving.http.model_cache import Served
from riskops.serving.http.request_body import parse_body
from riskops.serving.http.shadow import Shadow
from riskops.serving.scorer import Scorer

T = TypeVar("T")
_SHORT_ROWS = 32
_THREADS = 3
_LOOP_TURNS = 4
"""Enough for a request that has reached the socket to pass through the server and BentoML."""


class _ModelThreads:
    """Each model has its own, so that one whose source hangs holds up no other."""

    def __init__(self) -> None:
        self.pool, self.requests = ThreadPoolExecutor(_THREADS, "scoring"), 0
        self._started: dict[int, float] = {}

    def timed(self, work: Callable[[], T]) -> T:
        self._started[threading.get_ident()] = time.monotonic()
        try:
            return work()
        finally:
            del self._started[threading.get_ident()]

    @property
    def is_stalled(self) -> bool:
        started = list(self._started.values())
        return len(started) == _THREADS and time.monotonic() - max(started) > STALLED_SECONDS


class Batcher:
    """Short requests that arrive together share one pass and one commit, on the event loop.

    Nothing waits for a batch to fill: it is whatever has already arrived. Long requests
    go to threads, so that they hold up no short one.
    """

    def __init__(self, log: PredictionLog, shadow: Shadow) -> None:
        self._log, self._shadow = log, shadow
        self._waiting: dict[Scorer, list[tuple[Job, asyncio.Future[None]]]] = {}
        self._threads: dict[str | None, _ModelThreads] = defaultdict(_ModelThreads)

    async def predict(self, served: Served, body: bytes, caller: str) -> tuple[int, bytes]:
        """The number of predictions, and the reply."""
        name = served.champion.version.name
        if len(body) > SHORT_BYTES or not served.champion.builder.is_quick:
            return await self.in_thread(name, lambda: self._score_alone(served, _job(body, caller)))
        job = _job(body, caller)
        if job.wants_reasons or len(job.rows) > _SHORT_ROWS:
            return await self.in_thread(name, lambda: self._score_alone(served, job))
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._flush_after, _LOOP_TURNS)
        done = loop.create_future()
        self._waiting.setdefault(served.champion, []).append((job, done))
        await done
        return self._reply(served, job)

    async def in_thread(self, model: str | None, work: Callable[[], T]) -> T:
        """Work that reads no model's source has threads of its own, under None."""
        threads = self._threads[model]
        if threads.requests >= MAX_LONG_REQUESTS:
            raise overloaded()
        threads.requests += 1
        try:
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(threads.pool, threads.timed, work)
        finally:
            threads.requests -= 1

    def stalled_models(self) -> list[str]:
        return [name for name, each in list(self._threads.items()) if name and each.is_stalled]

    def close(self) -> None:
        for each in self._threads.values():
            each.pool.shutdown()

    def _flush_after(self, turns: int) -> None:
        """An idle turn of the event loop takes microseconds, and a second pass a millisecond."""
        if turns:
            asyncio.get_running_loop().call_soon(self._flush_after, turns - 1)
        else:
            self._flush()

    def _flush(self) -> None:
        waiting, self._waiting = self._waiting, {}
        for scorer, entries in waiting.items():
            score_and_log(scorer, [job for job, _ in entries], self._log)
            for _, done in entries:
                if not done.cancelled():
                    done.set_result(None)

    def _score_alone(self, served: Served, job: Job) -> tuple[int, bytes]:
        score_and_log(served.champion, [job], self._log)
        return self._reply(served, job)

    def _reply(self, served: Served, job: Job) -> tuple[int, bytes]:
        if job.error:
            raise job.error
        if served.challenger:
            self._shadow.enqueue(served.challenger, job)
        version = served.champion.version
        reply: dict[str, Any] = {"model": version.name, "version": version.number}
        return len(job.rows), orjson.dumps(reply | {"predictions": job.predictions})


def _job(body: bytes, caller: str) -> Job:
    rows, document = parse_body(body, "rows", "reasons")
    return Job(rows, caller, len(body), document.get("reasons", False))
