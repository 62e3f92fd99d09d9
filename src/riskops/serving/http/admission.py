"""Admission control. Memory is bounded at any load, and no caller can take all of it."""

import asyncio
from collections import Counter
from typing import Self

from starlette.requests import Request

from riskops.cohort.requests import at_most
from riskops.serving.http import limits
from riskops.serving.http.errors import HttpError, overloaded


class Admission:
    """The requests and the bytes that one worker holds. Only the event loop uses it."""

    def __init__(self) -> None:
        self.requests = self.bytes = 0
        self.requests_of: Counter[str] = Counter()
        self.bytes_of: Counter[str] = Counter()

    def reserve(self, request: Request, caller: str) -> "Reservation":
        return Reservation(self, request, caller)


class Reservation:
    """One request's share, held until its `with` block ends.

    Bytes count as they arrive, so an upload that has stalled holds only what it has sent.
    """

    def __init__(self, worker: Admission, request: Request, caller: str) -> None:
        self._worker, self._request, self._caller, self._bytes = worker, request, caller, 0

    def __enter__(self) -> Self:
        worker, most = self._worker, limits.MAX_REQUESTS
        if worker.requests_of[self._caller] >= most or worker.requests >= 2 * most:
            raise overloaded()
        at_most(int(self._request.headers.get("content-length", 0)), limits.MAX_BYTES, "bytes")
        worker.requests += 1
        worker.requests_of[self._caller] += 1
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.requests -= 1
        self._worker.requests_of[self._caller] -= 1
        if self._bytes:
            self._hold(-self._bytes)

    async def read_body(self) -> bytes:
        chunks, arrived, more = [], 0, True
        try:
            async with asyncio.timeout(limits.BODY_SECONDS):
                while more:
                    message = await self._request.receive()
                    if message["type"] != "http.request":
                        raise HttpError(400, "The request was cut short.")
                    chunks.append(message.get("body", b""))
                    arrived, more = arrived + len(chunks[-1]), message.get("more_body", False)
                    if arrived > limits.SHORT_BYTES:  # The limit on requests bounds the rest.
                        self._grow_to(arrived)
        except TimeoutError:
            raise HttpError(408, f"The body took over {limits.BODY_SECONDS} s to arrive.") from None
        return b"".join(chunks)

    def _grow_to(self, size: int) -> None:
        at_most(size, limits.MAX_BYTES, "bytes")
        worker, more, most = self._worker, size - self._bytes, limits.MAX_BYTES_HELD
        if worker.bytes + more > most or worker.bytes_of[self._caller] + more > most // 2:
            raise overloaded()
        self._hold(more)

    def _hold(self, more: int) -> None:
        self._worker.bytes += more
        self._worker.bytes_of[self._caller] += more
        self._bytes += more
