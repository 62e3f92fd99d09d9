"""The part of the guard that goes by path alone. It also sees the routes that bypass Flask."""

import posixpath
from dataclasses import dataclass
from urllib.parse import quote

from mlflow.exceptions import MlflowException
from mlflow.utils.uri import validate_path_is_safe
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from riskops.registry.mlflow.routes import READS, SEALED_DOWNLOAD, classify, route_name
from riskops.registry.storage import SEALED


@dataclass
class PathFilter:
    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reason = scope["type"] == "http" and _refusal(scope["method"], scope["path"])
        refusal = JSONResponse({"error_code": "PERMISSION_DENIED", "message": reason}, 403)
        await (refusal if reason else self.app)(_rerouted(scope), receive, send)


def _rerouted(scope: Scope) -> Scope:
    """MLflow's download route bypasses Flask, and knows only its own artifact destination."""
    route, sealed = route_name(scope.get("path", "")), f"mlflow-artifacts/artifacts/{SEALED}/"
    if scope.get("method") not in READS or not route.startswith(sealed):
        return scope
    path = f"/api/2.0/{SEALED_DOWNLOAD}{route.removeprefix(sealed)}"
    return {**scope, "path": path, "raw_path": quote(path).encode()}


def _refusal(method: str, path: str) -> str | None:
    if method in READS and not route_name(path).startswith(("assistant", "gateway-proxy")):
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
