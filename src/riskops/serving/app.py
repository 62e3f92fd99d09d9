"""The HTTP routes."""

import hmac
import json

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from riskops.core.errors import DataError
from riskops.registry.store import Registry
from riskops.serving.log import PredictionLog
from riskops.serving.requests import answers, read_rows


class Endpoints:
    def __init__(self) -> None:
        self.app = Starlette(
            routes=[Route("/models/{name}/predict", self.predict, methods=["POST"])]
        )

    def start(self, key: str) -> None:
        registry = Registry()
        self._authorization = f"Bearer {key}".encode()
        self._log = PredictionLog()
        self._served = {v.name: (v, registry.load(v).model) for v in registry.champions()}

    async def predict(self, request: Request) -> JSONResponse:
        offered = request.headers.get("authorization", "").encode()
        if not hmac.compare_digest(offered, self._authorization):
            return _error(401, "Send `Authorization: Bearer KEY` with a valid key.")
        if request.path_params["name"] not in self._served:
            return _error(404, "No approved model has that name.")
        version, model = self._served[request.path_params["name"]]
        try:
            sent = json.loads(await request.body())["rows"]
        except (ValueError, KeyError, TypeError):
            sent = None
        if not (sent and isinstance(sent, list) and all(isinstance(row, dict) for row in sent)):
            return _error(422, 'Expected JSON of the form {"rows": [{"field": value}]}.')
        try:
            scores = model.score(read_rows(model.definition, sent))
        except DataError as error:
            return _error(422, str(error))
        column = model.definition.id
        ids = scores.rows.values[column].to_pylist() if column else [None] * len(sent)
        keys = self._log.append(version.name, version.number, model, scores, ids)
        predictions = answers(model.definition, sent, scores, keys)
        return JSONResponse(
            {"model": version.name, "version": version.number, "predictions": predictions}
        )


def _error(status: int, message: str) -> JSONResponse:
    return JSONResponse({"error": message}, status)
