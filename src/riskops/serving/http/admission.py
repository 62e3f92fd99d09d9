"""Admission control. Room is reserved before a body is read, so memory is bounded at any load."""

import asyncio
from typing import Self

from starlette.requests import Request

from riskops.cohort.requests import at_most
from riskops.serving.http import limits
from riskops.serving.http.errors import HttpError, overloaded


class Admission:
    """The requests and the bytes that one worker holds. Only the event loop uses it."""

    def __init__(self) -> None:
        self.requests = self.bytes = 0

    def reserve(self, request: Request) -> "Reservation":
        return Reservation(self, request)


class Reservation:
    """One request's share, held until its `with` block ends."""

    def __init__(self, worker: Admission, request: Request) -> None:
        self._worker, self._request, self._bytes = worker, request, 0

    def __enter__(self) -> Self:
        if self._worker.requests >= limits.MAX_REQUESTS:
            raise overloaded()
        self._grow_to(int(self._request.headers.get("content-length", 0)))
        self._worker.requests += 1
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.requests -= 1
        self._worker.bytes -= self._bytes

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
                    if arrived > self._bytes:  # A chunked body declares no length.
                        self._grow_to(arrived)
        except TimeoutError:
            raise HttpError(408, f"The body took over {limits.BODY_SECONDS} s to arrive.") from None
        return b"".join(chunks)

    def _grow_to(self, size: int) -> None:
        at_most(size, limits.MAX_BYTES, "bytes")
        if self._worker.bytes + size - self._bytes > limits.MAX_BYTES_HELD:
            raise overloaded()
        self._worker.bytes += size - self._bytes
        self._bytes = size
