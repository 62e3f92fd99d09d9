"""The BentoML service that hosts every approved model."""

import os

import bentoml
from starlette.responses import PlainTextResponse

from riskops.serving.app import Endpoints

endpoints = Endpoints()
# BentoML's own index page loads scripts from outside.
endpoints.app.add_route("/", lambda request: PlainTextResponse("riskops"))


@bentoml.service(name="riskops", logging={"access": {"enabled": False}})
@bentoml.asgi_app(endpoints.app)
class Service:
    def __init__(self) -> None:
        endpoints.start(os.environ["RISKOPS_API_KEY"])
