"""HTTP. A plain ASGI app, since a framework's routing would cost more than the model."""

import asyncio
import re
import time
from importlib.resources import files
from typing import Any, NamedTuple

import orjson
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.types import Receive, Scope, Send

from riskops.cohort.requests import at_most
from riskops.core.errors import DataError, TooLargeError
from riskops.serving.http import limits, metrics
from riskops.serving.http.endpoints import Endpoints
from riskops.serving.http.jobs import explained
from riskops.serving.http.limits import Refusal
from riskops.serving.http.openapi import openapi_document

_OF_A_MODEL = re.compile(r"/models/([^/]+)/(predict|outcomes|openapi\.json)")
_PAGES = {
    "/": ("docs.html", "text/html"),
    "/docs": ("docs.html", "text/html"),
    "/docs.js": ("docs.js", "text/javascript"),
    "/docs.css": ("docs.css", "text/css"),
}
_OTHERS = {*_PAGES, "/models", "/openapi.json", "/health", "/metrics"}
_ALWAYS = [
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"content-security-policy", b"default-src 'self'; frame-ancestors 'none'"),
]
_WITH_STATUS = {401: (b"www-authenticate", b"Bearer"), 503: (b"retry-after", b"1")}


class _Reply(NamedTuple):
    body: bytes
    status: int = 200
    kind: str = "application/json"


class App:
    def __init__(self, endpoints: Endpoints) -> None:
        self._endpoints = endpoints
        self._requests = self._bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, match = time.perf_counter(), _OF_A_MODEL.fullmatch(scope["path"])
        name, route = match.groups() if match else ("", scope["path"])
        method = "POST" if route in ("predict", "outcomes") else "GET"
        try:
            if not match and route not in _OTHERS:
                route = ""
                raise Refusal(404, "There is nothing at that path. The routes are listed at /docs.")
            if scope["method"] != method:
                raise Refusal(405, f"Use {method}.")
            headers = dict(scope["headers"])
            if method == "POST":
                reply = await self._post(name, route, headers, receive)
            else:
                reply = self._get(name, route, headers)
        except Exception as error:
            reply = _refused(error)
        sent = [
            (b"content-type", reply.kind.encode()),
            (b"content-length", b"%d" % len(reply.body)),
        ]
        if reply.status == 405:
            sent.append((b"allow", method.encode()))
        elif reply.status in _WITH_STATUS:
            sent.append(_WITH_STATUS[reply.status])
        await send(
            {"type": "http.response.start", "status": reply.status, "headers": sent + _ALWAYS}
        )
        await send({"type": "http.response.body", "body": reply.body})
        model = name if name in self._endpoints.model_cache.served else ""
        metrics.request_seconds(model, route, reply.status).observe(time.perf_counter() - started)

    def _get(self, name: str, route: str, headers: dict[bytes, bytes]) -> _Reply:
        endpoints = self._endpoints
        if route in _PAGES:
            file, kind = _PAGES[route]
            content = files(__package__).joinpath("templates", file).read_bytes()
            return _Reply(content, kind=f"{kind}; charset=utf-8")
        if route == "/health":
            return _json(endpoints.health(), 200 if endpoints.is_ready() else 503)
        if route == "/metrics":
            health = endpoints.health()
            text = metrics.exposition(health["models"], len(health["problems"]))
            return _Reply(text, kind=CONTENT_TYPE_LATEST)
        key = endpoints.caller(headers.get(b"authorization", b""))
        if route == "/models":
            return _json(endpoints.models(key))
        served = [endpoints.served(key, name)] if name else endpoints.open_to(key).values()
        return _json(openapi_document([each.champion for each in served]))

    async def _post(
        self, name: str, route: str, headers: dict[bytes, bytes], receive: Receive
    ) -> _Reply:
        """Room is reserved before the body is read, so memory is bounded under any load."""
        endpoints = self._endpoints
        key = endpoints.caller(headers.get(b"authorization", b""))
        size = int(headers.get(b"content-length", 0))
        at_most(size, limits.MAX_BYTES, "bytes")
        if self._requests >= limits.MAX_REQUESTS:
            raise limits.overloaded()
        chunks, held, arrived, more = [], 0, 0, True
        self._requests += 1
        try:
            async with asyncio.timeout(limits.BODY_SECONDS):
                while more:
                    held += self._reserve(max(size, arrived) - held)
                    message = await receive()
                    if message["type"] != "http.request":
                        raise Refusal(400, "The request was cut short.")
                    chunks.append(message.get("body", b""))
                    arrived, more = arrived + len(chunks[-1]), message.get("more_body", False)
                    at_most(arrived, limits.MAX_BYTES, "bytes")
            held += self._reserve(arrived - held)
            body = b"".join(chunks)
            chunks.clear()
            if route == "predict":
                return _Reply(await endpoints.predict(endpoints.served(key, name), body, key))
            return _json(
                await endpoints.batcher.in_thread(
                    lambda: endpoints.record_outcomes(name, body, key)
                )
            )
        except TimeoutError:
            raise Refusal(408, f"The body took over {limits.BODY_SECONDS} s to arrive.") from None
        finally:
            self._requests -= 1
            self._bytes -= held

    def _reserve(self, more: int) -> int:
        if self._bytes + more > limits.MAX_BYTES_HELD:
            raise limits.overloaded()
        self._bytes += more
        return more


def _json(content: dict[str, Any], status: int = 200) -> _Reply:
    return _Reply(orjson.dumps(content), status)


def _refused(error: Exception) -> _Reply:
    """What is neither the caller's fault nor a bug is a part of the service that is down."""
    known = explained(error)
    usual = (
        413 if isinstance(known, TooLargeError) else 422 if isinstance(known, DataError) else 503
    )
    return _json({"error": str(known)}, known.status if isinstance(known, Refusal) else usual)
