"""Where state lives and who is acting. Read from the environment once, and then passed down."""

import getpass
import logging
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from riskops.core.errors import RiskopsError

_LOG = logging.getLogger(__name__)

ENVIRONMENT_VARIABLE = re.compile(r"\$\{(\w+)\}")
VARIABLES = {
    "home": "RISKOPS_HOME",
    "user": "RISKOPS_USER",
    "tracking_uri": "MLFLOW_TRACKING_URI",
    "username": "MLFLOW_TRACKING_USERNAME",
    "password": "MLFLOW_TRACKING_PASSWORD",
    "server_certificate": "MLFLOW_TRACKING_SERVER_CERT_PATH",
    "database_uri": "RISKOPS_DATABASE_URI",
    "accounts_uri": "RISKOPS_ACCOUNTS_URI",
    "policy": "RISKOPS_POLICY",
    "admin_password": "MLFLOW_AUTH_ADMIN_PASSWORD",
    "service_password": "RISKOPS_SERVICE_PASSWORD",
    "api_key": "RISKOPS_API_KEY",
    "workers": "RISKOPS_WORKERS",
    "log_retention": "RISKOPS_LOG_RETENTION",
    "log_uri": "RISKOPS_LOG_URI",
}
"""The environment variable behind each setting."""


def _secret() -> Any:
    return field(default=None, repr=False)


@dataclass(frozen=True)
class Settings:
    """One store, and who is using it. Every function of the Python API takes one as `settings`.

    Without one, a function reads the environment variables in `VARIABLES`. Settings that you
    construct yourself ignore those, so one process can work with several stores:

    >>> research = Settings(home=Path("/srv/research"), user="analyst")
    >>> research.tracking_uri is None
    True
    >>> Settings.from_environment({"RISKOPS_HOME": "/srv/live"}).home.name
    'live'
    """

    home: Path = Path(".riskops")
    """The folder that holds the embedded registry and the private store."""
    user: str | None = None
    """The user's name, for a store without accounts. By default the login name."""
    tracking_uri: str | None = _secret()
    """A registry server's URL, or a registry's database."""
    username: str | None = None
    password: str | None = _secret()
    server_certificate: str | None = None
    database_uri: str | None = _secret()
    accounts_uri: str | None = _secret()
    policy: str | None = None
    admin_password: str | None = _secret()
    service_password: str | None = _secret()
    api_key: str | None = _secret()
    workers: int = 1
    log_retention: str | None = None
    log_uri: str | None = _secret()
    """A PostgreSQL database for the prediction log, keys and alerts. By default, SQLite files."""
    variables: Mapping[str, str] = field(
        default_factory=lambda: dict(os.environ), repr=False, compare=False
    )
    """The values of `${VAR}` in specs."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "home", Path(self.home).expanduser().absolute())

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] | None = None) -> Self:
        variables = dict(os.environ if environment is None else environment)
        stated: dict[str, Any] = {
            name: value
            for name, variable in VARIABLES.items()
            if (value := variables.get(variable))
        }
        if "workers" in stated:
            if not stated["workers"].strip().isdecimal():
                raise RiskopsError(f"{VARIABLES['workers']} must be a whole number.")
            stated["workers"] = int(stated["workers"]) or 1
        return cls(**stated, variables=variables)

    @classmethod
    def resolve(cls, settings: "Self | None") -> Self:
        """The caller's own settings, or else the environment's."""
        settings = settings or cls.from_environment()
        _LOG.debug("Using %r", settings)
        return settings

    def child_environment(self) -> dict[str, str]:
        """The environment in which a child process finds these same settings."""
        inherited = os.environ | dict(self.variables)
        own = {variable: getattr(self, name) for name, variable in VARIABLES.items()}
        environment = {name: value for name, value in inherited.items() if name not in own}
        return environment | {name: str(value) for name, value in own.items() if value}

    @property
    def asserted_user(self) -> str:
        return (self.user or "").strip() or getpass.getuser()

    @property
    def credentials(self) -> tuple[str, str] | None:
        return (self.username, self.password) if self.username and self.password else None

    @property
    def server_url(self) -> str | None:
        """The registry server, if there is one."""
        uri = self.tracking_uri or ""
        return uri if uri.startswith(("http://", "https://")) else None

    def private_folder(self, *parts: str) -> Path:
        """An owner-only folder for anything that holds patients' rows or secrets."""
        folder = self.home
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        for part in ("private", *parts):
            folder /= part
            folder.mkdir(exist_ok=True, mode=0o700)
        return folder

    def expand(self, text: str) -> str:
        """Replace each `${VAR}` with its value. The result may be secret: never show it."""

        def value(match: re.Match[str]) -> str:
            if not self.variables.get(match[1]):
                raise RiskopsError(f"The spec reads {match[0]}, which is not set. Set {match[1]}.")
            return self.variables[match[1]]

        return ENVIRONMENT_VARIABLE.sub(value, text)
