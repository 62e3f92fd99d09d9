"""The Starlette app: its routes, and how an error becomes a reply."""

import time
from collections.abc import Awaitable, Callable, Mapping
from importlib.resources import files
from typing import Any

import orjson
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from riskops.core.errors import DataError, SourceError, TooLargeError
from riskops.serving.http import metrics
from riskops.serving.http.admission import Admission
from riskops.serving.http.endpoints import Endpoints
from riskops.serving.http.errors import HttpError, safe_error
from riskops.serving.http.openapi import openapi_document
from riskops.serving.keys import Key

Handler = Callable[[Request], Awaitable[Response]]

_HEADERS = {
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
    "content-security-policy": "default-src 'self'; frame-ancestors 'none'",
}
_HEADERS_BY_STATUS = {401: {"www-authenticate": "Bearer"}, 503: {"retry-after": "1"}}
_JSON = "application/json"


def create_app(endpoints: Endpoints) -> Starlette:
    """One worker's app. BentoML answers `/livez` and `/readyz` itself."""
    api = _Api(endpoints)

    def route(method: str, path: str, handler: Handler) -> Route:
        label = path.removeprefix("/models/{name}/")
        return Route(path, api.instrumented(label, handler), methods=[method], name=label)

    app = Starlette(
        routes=[
            route("POST", "/models/{name}/predict", api.predict),
            route("POST", "/models/{name}/outcomes", api.outcomes),
            route("GET", "/models/{name}/openapi.json", api.openapi),
            route("GET", "/openapi.json", api.openapi),
            route("GET", "/models", api.models),
            route("GET", "/health", api.health),
            route("GET", "/metrics", api.metrics),
            route("GET", "/", _static("docs.html", "text/html")),
            route("GET", "/docs", _static("docs.html", "text/html")),
            route("GET", "/docs.js", _static("docs.js", "text/javascript")),
            route("GET", "/docs.css", _static("docs.css", "text/css")),
        ],
        exception_handlers={HTTPException: _no_route},
    )
    app.router.redirect_slashes = False  # A redirect would echo the caller's path and host.
    return app


class _Api:
    def __init__(self, endpoints: Endpoints) -> None:
        self._endpoints, self._admission = endpoints, Admission()

    def instrumented(self, route: str, handler: Handler) -> Handler:
        """Time the handler, and answer its errors. Starlette would log their messages."""

        async def endpoint(request: Request) -> Response:
            started = time.perf_counter()
            try:
                response = await handler(request)
            except Exception as error:
                response = _error_response(error)
            name = request.path_params.get("name")
            model = name if name in self._endpoints.model_cache.served else ""
            seconds = time.perf_counter() - started
            metrics.request_seconds(model, route, response.status_code).observe(seconds)
            return response

        return endpoint

    async def predict(self, request: Request) -> Response:
        endpoints, key = self._endpoints, self._key(request)
        with self._admission.reserve(request, key.name) as reservation:
            body = await reservation.read_body()
            served = endpoints.served(key, request.path_params["name"])
            return Response(await endpoints.predict(served, body, key), 200, _HEADERS, _JSON)

    async def outcomes(self, request: Request) -> Response:
        endpoints, key, name = self._endpoints, self._key(request), request.path_params["name"]
        with self._admission.reserve(request, key.name) as reservation:
            body = await reservation.read_body()
            in_thread = endpoints.batcher.in_thread
            return _json(await in_thread(None, lambda: endpoints.record_outcomes(name, body, key)))

    async def openapi(self, request: Request) -> Response:
        endpoints, key, name = self._endpoints, self._key(request), request.path_params.get("name")
        served = [endpoints.served(key, name)] if name else endpoints.allowed_models(key).values()
        return _json(openapi_document([each.champion for each in served]))

    async def models(self, request: Request) -> Response:
        return _json(self._endpoints.models(self._key(request)))

    async def health(self, request: Request) -> Response:
        try:
            has_key = "authorization" in request.headers and bool(self._key(request))
        except HttpError:
            has_key = False
        return _json(self._endpoints.health(has_key), 200 if self._endpoints.is_ready() else 503)

    async def metrics(self, _: Request) -> Response:
        health = self._endpoints.health()
        text = metrics.exposition(health["models"], len(health["problems"]))
        return Response(text, 200, _HEADERS, CONTENT_TYPE_LATEST)

    def _key(self, request: Request) -> Key:
        header = request.headers.get("authorization", "")
        return self._endpoints.authenticate(header.encode("latin-1"))


def _static(file: str, media_type: str) -> Handler:
    content = files(__package__).joinpath("templates", file).read_bytes()

    async def page(_: Request) -> Response:
        return Response(content, 200, _HEADERS, media_type)

    return page


async def _no_route(_: Request, error: Exception) -> Response:
    """The router's own 404 and 405, in the form of every other error."""
    assert isinstance(error, HTTPException)
    message = "There is nothing at that path. The routes are listed at /docs."
    if error.status_code == 405:
        allowed = (error.headers or {})["Allow"].split(", ")
        message = f"Use {min(allowed)}."
    metrics.request_seconds("", "", error.status_code).observe(0)
    return _json({"error": message}, error.status_code, error.headers)


def _json(
    content: dict[str, Any], status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    every = {**_HEADERS, **_HEADERS_BY_STATUS.get(status, {}), **(headers or {})}
    return Response(orjson.dumps(content), status, every, _JSON)


def _error_response(error: Exception) -> Response:
    """What is neither the caller's fault nor a bug is a part of the service that is down."""
    match safe := safe_error(error):
        case HttpError():
            status = safe.status
        case TooLargeError():
            status = 413
        case SourceError():
            status = 503
        case DataError():
            status = 422
        case _:
            status = 503
    return _json({"error": str(safe)}, status)
