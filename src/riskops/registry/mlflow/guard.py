"""The part of the guard that reads requests. It goes before MLflow's permissions, so it binds
administrators too, and it turns changes of alias into decisions."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from flask import Response, jsonify, make_response, request
from mlflow.exceptions import MlflowException
from mlflow.server import auth, handlers

from riskops.core.errors import RefusedError, RiskopsError
from riskops.registry import protocol, remote
from riskops.registry.mlflow import sync
from riskops.registry.mlflow.routes import READS, classify, route_name
from riskops.registry.mlflow.sealed_files import is_for_sealed_files, sealed_response
from riskops.registry.service import RegistryService
from riskops.registry.state import CHALLENGER, CHAMPION, User
from riskops.registry.storage import SEALED, Storage

_MANAGED = (
    "riskops manages `{}`, so this cannot be changed. A reviewer may add the alias `champion` or "
    f"`challenger` to a version, or the tag `{sync.REJECTED}` with a reason."
)
_SEALED = "riskops has sealed this run or its files. They cannot be changed, added to or copied."

Check = Callable[[RegistryService], Response | None]


@dataclass(frozen=True)
class Guard:
    storage: Storage

    def before_request(self) -> Response | None:
        """None leaves the request to MLflow."""
        if not (check := self._check()):
            return None
        signed = auth.authenticate_request()
        if isinstance(signed, Response):
            return signed
        try:
            response = check(
                RegistryService(self.storage, lambda: User(str(signed.username), True))
            )
        except RiskopsError as error:
            refused = isinstance(error, RefusedError)
            code = "PERMISSION_DENIED" if refused else "INVALID_PARAMETER_VALUE"
            response = make_response({"error_code": code, "message": str(error)}, 400 + 3 * refused)
        except MlflowException as error:
            body, status = error.serialize_as_json(), error.get_http_status_code()
            response = Response(body, status, mimetype="application/json")
        if response:
            response.headers[remote.HEADER] = "1"
        return response

    def _check(self) -> Check | None:
        if request.method in READS:
            if is_for_sealed_files():
                return lambda _: sealed_response(self.storage)
            reads = {
                "model-versions/get": self._refresh,
                "model-versions/get-download-uri": self._download_uri,
            }
            return reads.get(route_name(request.path))
        if request.path.startswith(remote.PATH):
            return self._call
        checks: dict[str | None, Check] = {
            "model": self._model,
            "run": self._run,
            "experiment": self._experiment,
            "password": self._password,
        }
        return checks.get(classify(request.path)[0])

    def _call(self, service: RegistryService) -> Response:
        if not request.is_json:
            raise RiskopsError("Send the header `Content-Type: application/json`.")
        reply = protocol.answer(service, request.path.removeprefix(remote.PATH), request.get_data())
        return Response(reply, mimetype="application/json")

    def _model(self, service: RegistryService) -> Response | None:
        name, route = _field("name"), (request.method, route_name(request.path))
        if not self._is_managed(name):
            if taken := next(filter(self._is_managed, _fields("new_name", "newName")), None):
                raise RefusedError(_MANAGED.format(taken))
            source = urlsplit(_field("source"))
            origin = f"{source.netloc}/{unquote(source.path)}".strip("/").split("/")[0]
            if source.scheme == "models" and self._is_managed(origin.partition("@")[0]):
                raise RefusedError(_SEALED)
            self._require_unsealed(_field("source"))
            self._run(service, origin if source.scheme == "runs" else "")
            return None
        version, alias = f"{name}/{_field('version')}", _field("alias")
        if route == ("POST", "registered-models/alias") and alias in (CHAMPION, CHALLENGER):
            service.decide("approve" if alias == CHAMPION else "challenge", version)
        elif route == ("DELETE", "registered-models/alias") and alias == CHAMPION:
            service.decide("withdraw", name)
        elif route == ("DELETE", "registered-models/alias") and alias == CHALLENGER:
            service.decide("unchallenge", name)
        elif route == ("POST", "model-versions/set-tag") and _field("key") == sync.REJECTED:
            service.decide("reject", version, _field("value"))
        else:
            raise RefusedError(_MANAGED.format(name))
        return jsonify({})

    def _is_managed(self, name: str) -> bool:
        with self.storage.database.transaction() as connection:
            return sync.is_managed(connection, self.storage.state(connection), name)

    def _run(self, service: RegistryService, also: str = "") -> None:
        for run in filter(None, [also, *_fields("run_id", "runId", "run_uuid", "runUuid")]):
            with suppress(MlflowException):
                self._require_unsealed(
                    handlers._get_tracking_store().get_run(run).info.artifact_uri
                )

    def _experiment(self, service: RegistryService) -> None:
        locations = _fields("artifact_location", "artifactLocation")
        for experiment in _fields("experiment_id", "experimentId"):
            with suppress(MlflowException):
                found = handlers._get_tracking_store().get_experiment(experiment)
                locations.append(found.artifact_location)
        for location in locations:
            self._require_unsealed(location)

    def _password(self, service: RegistryService) -> None:
        if set(_fields("username")) != {service.user().name}:
            raise RefusedError("Reset another user's password with `riskops users password`.")

    def _require_unsealed(self, location: str) -> None:
        url = urlsplit(location)
        path = Path(unquote(url.path))
        if url.scheme in ("mlflow-artifacts", "http", "https"):
            path = self.storage.artifacts / str(path).split("-artifacts/artifacts/")[-1].lstrip("/")
        if location and path.resolve().is_relative_to((self.storage.artifacts / SEALED).resolve()):
            raise RefusedError(_SEALED)

    def _refresh(self, service: RegistryService) -> None:
        """A reviewer reads the verdict as it is now, whatever has changed since it was written."""
        with suppress(RiskopsError), self.storage.database.transaction(writing=True) as connection:
            state = self.storage.state(connection)
            version = state.find(f"{_field('name')}/{_field('version')}")
            sync.sync_version(connection, self.storage, state, version)

    def _download_uri(self, service: RegistryService) -> Response | None:
        """The stored location is a folder on this host. Other hosts download through the server."""
        if _field("name") not in self.storage.state().models:
            return None
        version = service.resolve(f"{_field('name')}/{_field('version')}")
        self.storage.bundle(version)
        path = self.storage.model_folder(version).relative_to(self.storage.artifacts)
        return jsonify(artifact_uri=f"mlflow-artifacts:/{path}")


def _fields(*keys: str) -> list[str]:
    """Every value that MLflow might read for a field: the body's first, and then the query's."""
    # MLflow's own reader, since for some methods it takes a body of any content type as JSON.
    is_file = route_name(request.path) == "upload-artifact"
    try:
        body = {} if is_file else handlers._get_normalized_request_json()
    except ValueError:
        raise RiskopsError("The request's body is not valid JSON.") from None
    reading = request.method in READS and request.args
    stated = [body[key] for key in keys if key in body] if isinstance(body, dict) else []
    asked = [value for key in keys for value in request.args.getlist(key)]
    return [str(value) for value in (asked if reading else stated + asked) if value is not None]


def _field(key: str) -> str:
    return next(iter(_fields(key)), "")
