"""The BentoML service that hosts every approved model."""

import bentoml
from starlette.types import Receive, Scope, Send

from riskops.core.processes import stop_with_parent
from riskops.core.settings import Settings
from riskops.serving.http.limits import REPLY_SECONDS

_SETTINGS = Settings.from_environment()


async def _worker_app(scope: Scope, receive: Receive, send: Send) -> None:
    """BentoML mounts apps before a worker starts, and each worker then builds its own.

    Mounted at `/`, it takes every path but BentoML's probes and `/schema.json`. That hides
    BentoML's own pages, which load scripts from outside.
    """
    await bentoml.get_current_service().app(scope, receive, send)


@bentoml.service(
    name="riskops",
    # The image installs the wheel before it copies the rest of the bento.
    image=bentoml.images.Image().build_include("wheels"),
    workers=_SETTINGS.workers,
    traffic={"timeout": REPLY_SECONDS},
    # Each of these would record whatever a caller puts in a path, such as a patient's number.
    logging={"access": {"enabled": False}},
    metrics={"enabled": False},
    tracing={"excluded_urls": [".*"]},
)
@bentoml.asgi_app(_worker_app, path="/")
class Service:
    def __init__(self) -> None:
        # Only workers need these, and not the process that starts them.
        from riskops.serving.http.app import create_app
        from riskops.serving.http.endpoints import Endpoints

        stop_with_parent()
        self._endpoints = Endpoints(_SETTINGS)
        self.app = create_app(self._endpoints)
        self._endpoints.limit_gc_pauses()

    async def __is_ready__(self) -> bool:
        return self._endpoints.is_ready()

    @bentoml.on_shutdown  # type: ignore[untyped-decorator]
    def close(self) -> None:
        self._endpoints.close()
