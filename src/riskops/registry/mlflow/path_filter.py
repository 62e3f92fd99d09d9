"""The part of the guard that goes by path alone. It also sees the routes that bypass Flask."""

import posixpath
from dataclasses import dataclass

from mlflow.exceptions import MlflowException
from mlflow.utils.uri import validate_path_is_safe
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from riskops.registry.mlflow.routes import READS, classify, short
from riskops.registry.storage import SEALED


@dataclass
class PathFilter:
    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reason = scope["type"] == "http" and _refusal(scope["method"], scope["path"])
        refusal = JSONResponse({"error_code": "PERMISSION_DENIED", "message": reason}, 403)
        await (refusal if reason else self.app)(scope, receive, send)


def _refusal(method: str, path: str) -> str | None:
    if method in READS and not short(path).startswith(("assistant", "gateway-proxy")):
        return None
    kind, rest = classify(path)
    if kind in (None, "closed"):
        return "This part of MLflow is closed on a riskops registry."
    if kind == "account":
        return "Add and remove accounts with `riskops users`, so that the ledger records it."
    if kind == "artifact" and _reaches_sealed(rest):
        return "These files are sealed by riskops. Train a new version to change them."
    return None


def _reaches_sealed(path: str) -> bool:
    try:
        path = validate_path_is_safe(path)
    except MlflowException:
        return True
    return posixpath.normpath(path).casefold().split("/")[0] in (SEALED, ".", "")
