"""Calling a `RegistryService` over HTTP. Its methods' type hints are the protocol."""

import inspect
import os
from collections.abc import Callable
from functools import cache, partial
from typing import Any, get_type_hints
from urllib.parse import urlsplit

import requests
from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from riskops.core.errors import RefusedError, RiskopsError
from riskops.core.settings import Settings
from riskops.registry.accounts import WRONG_PASSWORD
from riskops.registry.service import RegistryService

PATH = "/api/2.0/riskops/"
HEADER = "Riskops-Registry"
CALLS = {name: call for name, call in vars(RegistryService).items() if not name.startswith("_")}

_JSON = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
_CONNECT_SECONDS, _POLL_SECONDS, _WORK_SECONDS = 5, 10, 300


@cache
def messages(call: str) -> tuple[type[BaseModel], type[BaseModel]]:
    """The forms of a call's request and reply."""
    fields: dict[str, Any] = {key: (hint, ...) for key, hint in get_type_hints(CALLS[call]).items()}
    reply = create_model("Reply", __config__=_JSON, result=fields.pop("return"))
    return create_model("Request", __config__=_JSON, **fields), reply


def answer(service: RegistryService, call: str, body: bytes) -> str:
    if call not in CALLS:
        raise RiskopsError("This registry does not know that call. Match its version of riskops.")
    request, reply = messages(call)
    try:
        arguments = dict(request.model_validate_json(body))
    except ValidationError as error:
        first = error.errors()[0]
        raise RiskopsError(
            f"Bad request: {'.'.join(map(str, first['loc']))} {first['msg']}."
        ) from None
    return reply(result=CALLS[call](service, **arguments)).model_dump_json()


class RemoteService:
    def __init__(self, settings: Settings) -> None:
        url, self._certificate = str(settings.server_url), settings.server_certificate
        self._url = url.rstrip("/") + PATH
        self._place = f"The registry at {urlsplit(url).netloc.rpartition('@')[2]}"
        self._session = requests.Session()
        self._session.headers["Content-Type"] = "application/json"
        if offered := settings.credentials:
            self._session.auth = requests.auth.HTTPBasicAuth(*map(os.fsencode, offered))

    def __getattr__(self, call: str) -> Callable[..., Any]:
        if call not in CALLS:
            raise AttributeError(call)
        return partial(self._call, call)

    def _call(self, call: str, *arguments: Any, **named: Any) -> Any:
        bound = inspect.signature(CALLS[call]).bind(None, *arguments, **named)
        bound.apply_defaults()
        request, reply = messages(call)
        try:
            response = self._session.post(
                self._url + call,
                request.model_construct(**bound.arguments).model_dump_json().encode(),
                timeout=(_CONNECT_SECONDS, _POLL_SECONDS if call == "standings" else _WORK_SECONDS),
                verify=self._certificate or True,
                allow_redirects=False,
            )
        except requests.RequestException as error:
            raise RiskopsError(
                f"{self._place} did not answer ({type(error).__name__}). "
                "Check MLFLOW_TRACKING_URI, and that the server is running."
            ) from None
        status, ours = response.status_code, HEADER in response.headers
        if status == 401:
            raise RefusedError(WRONG_PASSWORD)
        if status >= 500:
            raise RiskopsError(f"{self._place} failed with status {status}. See its log.")
        if not ours:
            raise RiskopsError(
                f"{self._place} answered {status}, and not as a riskops registry. Start it with "
                "`riskops registry`, with this name among MLFLOW_SERVER_ALLOWED_HOSTS."
            )
        if status != 200:
            raise (RefusedError if status == 403 else RiskopsError)(response.json()["message"])
        return dict(reply.model_validate_json(response.content))["result"]
