"""The HTTP routes."""

import hmac
import json
import logging
import threading
import time
from dataclasses import replace

import pyarrow as pa
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from riskops.core.errors import DataError, RiskopsError
from riskops.registry.bundle import Bundle
from riskops.registry.store import Registry, Version
from riskops.serving.log import PredictionLog
from riskops.serving.requests import answers, read_rows

POLL_SECONDS = 1


class Endpoints:
    def __init__(self) -> None:
        self.app = Starlette(
            routes=[Route("/models/{name}/predict", self.predict, methods=["POST"])]
        )

    def start(self, key: str) -> None:
        registry = Registry()
        self._authorization = f"Bearer {key}".encode()
        self._log = PredictionLog()
        self._served: dict[str, tuple[Version, Bundle]] = {}
        self._faults: set[str] = set()
        self._report(self._take_up_champions(registry))
        threading.Thread(target=self._follow, args=(registry,), daemon=True).start()

    def _follow(self, registry: Registry) -> None:
        while True:
            time.sleep(POLL_SECONDS)
            try:
                self._report(self._take_up_champions(registry))
            except Exception as error:  # Whatever went wrong, a later withdrawal must be seen.
                self._report({str(error)})

    def _take_up_champions(self, registry: Registry) -> set[str]:
        """Gives what went wrong. Where something did, the last good version goes on."""
        faults = set()
        for name, standing in registry.standings().items():
            champion, current = standing.champion, self._served.get(name)
            if current and current[0].number in standing.withdrawn:
                del self._served[name]
            if standing.fault:
                faults.add(standing.fault)
            elif not champion:
                self._served.pop(name, None)
            elif not current or current[0] != champion:
                try:
                    bundle = registry.load(champion)
                    assert bundle.model
                    self._served[name] = champion, bundle
                except RiskopsError as error:
                    faults.add(f"{champion}: {error}")
        return faults

    def _report(self, faults: set[str]) -> None:
        for fault in faults - self._faults:
            logging.getLogger(__name__).warning(fault)
        self._faults = faults

    async def predict(self, request: Request) -> JSONResponse:
        offered = request.headers.get("authorization", "").encode()
        if not hmac.compare_digest(offered, self._authorization):
            return _error(401, "Send `Authorization: Bearer KEY` with a valid key.")
        if not (served := self._served.get(request.path_params["name"])):
            return _error(404, "No approved model has that name.")
        version, bundle = served
        model = bundle.model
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
        ids = [None if (id_ := row.get(column or "")) is None else str(id_) for row in sent]
        scores = replace(scores, rows=replace(scores.rows, id=pa.array(ids, pa.string())))
        logged = self._log.append(version, bundle, scores, ["default"] * len(sent))
        keys = [each.prediction_id for each in logged]
        predictions = answers(model.definition, sent, scores, keys)
        return JSONResponse(
            {"model": version.name, "version": version.number, "predictions": predictions}
        )


def _error(status: int, message: str) -> JSONResponse:
    return JSONResponse({"error": message}, status)
