"""The MLflow server as one process, with sign-in and the guard."""

import logging
import os
import secrets
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock
from starlette.types import ASGIApp

from riskops.core.files import write_private
from riskops.core.settings import Settings
from riskops.registry.accounts import ADMIN, accounts_database
from riskops.registry.mlflow import sync
from riskops.registry.mlflow.artifacts import artifacts_destination
from riskops.registry.service import RegistryService
from riskops.registry.state import User
from riskops.registry.storage import Storage

if TYPE_CHECKING:
    from fastapi import FastAPI

PASSWORD_CACHE_SECONDS = 15
"""Checking a password takes a tenth of a second. Roles are read afresh for every request."""


def secret_file(name: str, settings: Settings) -> Path:
    """An owner-only file that holds a secret, generated on first use."""
    file = settings.private_folder("secrets") / name
    with FileLock(file.with_name(".lock")):
        if not file.exists():
            write_private(file, secrets.token_hex(24).encode())
    return file


def create_app(settings: Settings | None = None) -> ASGIApp:
    """The app, for `riskops registry` and for `mlflow server --app-name riskops`."""
    from riskops.registry.mlflow.path_filter import PathFilter

    settings = Settings.resolve(settings)
    return PathFilter(
        guarded_app(Storage(settings, settings.variables.get("_MLFLOW_SERVER_FILE_STORE")))
    )


def guarded_app(storage: Storage) -> "FastAPI":
    """MLflow keeps its app in a module, so a process can call this only once."""
    storage.policy()
    _configure(storage)
    logging.getLogger("mlflow").setLevel(logging.WARNING)
    logging.getLogger("mlflow.server.auth").setLevel(logging.ERROR)
    # The UI asks for a presigned link before every download, and falls back when there is none.
    logging.getLogger("mlflow.server.handlers").addFilter(
        lambda r: "Presigned" not in r.getMessage()
    )

    from mlflow.server import app, auth, handlers

    from riskops.registry.mlflow.appearance import adjust_page
    from riskops.registry.mlflow.guard import Guard

    app.before_request(Guard(storage).before_request)
    app.after_request(adjust_page)
    guarded: FastAPI = auth.create_app(app)
    handlers.initialize_backend_stores()
    service = RegistryService(
        storage, lambda: User(storage.settings.asserted_user, signed_in=False)
    )
    if ADMIN not in storage.state().roles:
        service.set_account(ADMIN, ["admin"], _admin_password(storage.settings))
    if (password := storage.settings.service_password) and "service" not in service.accounts():
        service.set_account("service", ["service"], password)
    with storage.write_transaction() as (connection, _):
        sync.update_locations(connection, storage)
    return guarded


def _admin_password(settings: Settings) -> str:
    return settings.admin_password or secret_file("admin-password", settings).read_text()


def _configure(storage: Storage) -> None:
    """MLflow reads these as its modules are imported."""
    settings = storage.settings
    config = settings.private_folder("secrets") / "auth.ini"
    lines = [
        "[mlflow]",
        "default_permission = READ",
        f"database_uri = {accounts_database(storage).uri.replace('%', '%%')}",
        f"auth_cache_ttl_seconds = {PASSWORD_CACHE_SECONDS}",
    ]
    write_private(config, "\n".join(lines).encode())
    session_key = settings.variables.get("MLFLOW_FLASK_SERVER_SECRET_KEY")
    os.environ.update(
        MLFLOW_AUTH_ADMIN_PASSWORD=_admin_password(settings),
        MLFLOW_FLASK_SERVER_SECRET_KEY=session_key
        or secret_file("session-key", settings).read_text(),
        MLFLOW_AUTH_CONFIG_PATH=str(config),
        MLFLOW_AUTH_ADMIN_USERNAME=ADMIN,
        MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false",
        MLFLOW_ENABLE_AI_GATEWAY="false",
        MLFLOW_ENABLE_WORKSPACES="false",
        _MLFLOW_SGI_NAME="uvicorn",
        _MLFLOW_SERVER_FILE_STORE=storage.database.uri,
        _MLFLOW_SERVER_REGISTRY_STORE=storage.database.uri,
        _MLFLOW_SERVER_SERVE_ARTIFACTS="true",
        _MLFLOW_SERVER_ARTIFACT_ROOT=settings.variables.get("MLFLOW_DEFAULT_ARTIFACT_ROOT")
        or "mlflow-artifacts:/",
        _MLFLOW_SERVER_ARTIFACT_DESTINATION=artifacts_destination(storage),
    )
