"""Serving the sealed files on MLflow's artifact routes, which would look in its destination."""

from pathlib import Path

from flask import Response, jsonify, make_response, request, send_file
from mlflow.utils.uri import validate_path_is_safe

from riskops.registry.mlflow.routes import SEALED_DOWNLOAD, route_name
from riskops.registry.storage import SEALED, Storage

_LIST, _PRESIGN = "mlflow-artifacts/artifacts", "mlflow-artifacts/presigned/"


def is_for_sealed_files() -> bool:
    route = route_name(request.path)
    if route == _LIST:
        return request.args.get("path", "").split("/")[0] == SEALED
    return route.startswith((SEALED_DOWNLOAD, f"{_PRESIGN}{SEALED}/"))


def sealed_response(storage: Storage) -> Response:
    route = route_name(request.path)
    if route.startswith(_PRESIGN):  # The client then downloads through the server.
        return _error(501, "NOT_IMPLEMENTED", "Sealed files have no presigned links.")
    if route == _LIST:
        folder = _located(storage, request.args["path"])
        files = sorted(folder.iterdir()) if folder.is_dir() else []
        return jsonify(files=[_listing(file) for file in files])
    file = _located(storage, f"{SEALED}/{route.removeprefix(SEALED_DOWNLOAD)}")
    if not file.is_file():
        return _error(404, "RESOURCE_DOES_NOT_EXIST", "There is no such file.")
    response = send_file(file, "application/octet-stream", as_attachment=True)
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response


def _located(storage: Storage, path: str) -> Path:
    return storage.artifacts / str(validate_path_is_safe(path))


def _listing(file: Path) -> dict[str, object]:
    size = {} if file.is_dir() else {"file_size": file.stat().st_size}
    return {"path": file.name, "is_dir": file.is_dir(), **size}


def _error(status: int, code: str, message: str) -> Response:
    return make_response({"error_code": code, "message": message}, status)
