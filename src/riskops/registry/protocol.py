"""A `RegistryService`'s calls as JSON, for another process. Its type hints are the protocol."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache, partial
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from riskops.core.errors import RiskopsError
from riskops.registry.service import RegistryService

CALLS = {name: call for name, call in vars(RegistryService).items() if not name.startswith("_")}

_JSON = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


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


class ServiceProxy(ABC):
    """Has each public method of `RegistryService`."""

    @abstractmethod
    def _send(self, call: str, body: bytes) -> bytes:
        """The reply that `answer` gives in the other process."""

    def __getattr__(self, call: str) -> Callable[..., Any]:
        if call not in CALLS:
            raise AttributeError(call)
        return partial(self._call, call)

    def _call(self, call: str, *arguments: Any, **named: Any) -> Any:
        bound = inspect.signature(CALLS[call]).bind(None, *arguments, **named)
        bound.apply_defaults()
        request, reply = messages(call)
        body = request.model_construct(**bound.arguments).model_dump_json().encode()
        return dict(reply.model_validate_json(self._send(call, body)))["result"]
