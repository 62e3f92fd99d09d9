"""Deciding where and when a request is scored."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import orjson

from riskops.prediction_log import PredictionLog
from riskops.serving.http.jobs import Job, answer
from riskops.serving.http.limits import MAX_LONG_REQUESTS, overloaded
from riskops.serving.http.model_cache import Served
from riskops.serving.http.request_body import read_body
from riskops.serving.http.shadow import Shadow
from riskops.serving.scorer import Scorer

T = TypeVar("T")
_SHORT_BYTES = 1 << 16
_SHORT_ROWS = 32
_THREADS = 3


class Batcher:
    """Short requests that arrive together share one pass and one commit, on the event loop.

    Nothing waits for a batch to fill: it is whatever came in during the last pass. Long requests
    go to threads, so that they hold up no short one.
    """

    def __init__(self, log: PredictionLog, shadow: Shadow) -> None:
        self._log, self._shadow = log, shadow
        self._waiting: dict[Scorer, list[tuple[Job, asyncio.Future[None]]]] = {}
        self._threads = ThreadPoolExecutor(_THREADS, "scoring")
        self._long = 0

    async def predict(self, served: Served, body: bytes, caller: str) -> tuple[int, bytes]:
        """The number of predictions, and the reply."""
        if len(body) > _SHORT_BYTES or not served.champion.builder.is_quick:
            return await self.in_thread(lambda: self._alone(served, _job(body, caller)))
        job = _job(body, caller)
        if job.wants_reasons or len(job.sent) > _SHORT_ROWS:
            return await self.in_thread(lambda: self._alone(served, job))
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._flush)
        done = loop.create_future()
        self._waiting.setdefault(served.champion, []).append((job, done))
        await done
        return self._reply(served, job)

    async def in_thread(self, work: Callable[[], T]) -> T:
        if self._long >= MAX_LONG_REQUESTS:
            raise overloaded()
        self._long += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)
        finally:
            self._long -= 1

    def close(self) -> None:
        self._threads.shutdown()

    def _flush(self) -> None:
        waiting, self._waiting = self._waiting, {}
        for scorer, entries in waiting.items():
            answer(scorer, [job for job, _ in entries], self._log)
            for _, done in entries:
                if not done.cancelled():
                    done.set_result(None)

    def _alone(self, served: Served, job: Job) -> tuple[int, bytes]:
        answer(served.champion, [job], self._log)
        return self._reply(served, job)

    def _reply(self, served: Served, job: Job) -> tuple[int, bytes]:
        if job.error:
            raise job.error
        if served.challenger:
            self._shadow.offer(served.challenger, job)
        version = served.champion.version
        reply: dict[str, Any] = {"model": version.name, "version": version.number}
        return len(job.sent), orjson.dumps(reply | {"predictions": job.predictions})


def _job(body: bytes, caller: str) -> Job:
    sent, document = read_body(body, "rows", "reasons")
    return Job(sent, caller, len(body), document.get("reasons", False))
