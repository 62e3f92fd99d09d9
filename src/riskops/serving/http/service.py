"""The BentoML service that hosts every approved model."""

import gc
from typing import Any

import bentoml
from starlette.types import ASGIApp, Receive, Scope, Send

from riskops.core.settings import Settings

_PROBES = ("/livez", "/healthz", "/readyz")
_SETTINGS = Settings.from_environment()
_running: list[ASGIApp] = []


class _Fronted(bentoml.Service[Any]):  # type: ignore[misc]
    """BentoML runs the workers and answers the probes. Other requests go straight to the app.

    Its own pages load scripts from outside; its access log, metrics and traces would hold
    whatever a caller puts in a path; and the timer that it keeps for each request makes for long
    pauses to collect garbage.
    """

    def to_asgi(self, is_main: bool = True) -> Any:
        theirs: Any = super().to_asgi(is_main)

        async def front(scope: Scope, receive: Receive, send: Send) -> None:
            is_ours = scope["type"] == "http" and scope["path"] not in _PROBES
            await (_running[0] if is_ours else theirs)(scope, receive, send)

        return front


@bentoml.service(
    name="riskops",
    service_class=_Fronted,
    workers=_SETTINGS.workers,
    logging={"access": {"enabled": False}},
    metrics={"enabled": False},
)
class Service:
    def __init__(self) -> None:
        # Only workers need these, and not the process that starts them.
        from riskops.serving.http.app import App
        from riskops.serving.http.endpoints import Endpoints

        self._endpoints = Endpoints(_SETTINGS)
        _running.append(App(self._endpoints))
        gc.collect()
        gc.freeze()

    async def __is_ready__(self) -> bool:
        return self._endpoints.is_ready()

    @bentoml.on_shutdown  # type: ignore[untyped-decorator]
    def close(self) -> None:
        self._endpoints.close()
