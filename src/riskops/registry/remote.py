"""Calling a `RegistryService` over HTTP."""

import os
from urllib.parse import urlsplit

import requests

from riskops.core.errors import RefusedError, RiskopsError
from riskops.core.settings import Settings
from riskops.registry.accounts import WRONG_PASSWORD
from riskops.registry.protocol import ServiceProxy

PATH = "/api/2.0/riskops/"
HEADER = "Riskops-Registry"
_CONNECT_SECONDS, _POLL_SECONDS, _WORK_SECONDS = 5, 10, 300


class RemoteService(ServiceProxy):
    def __init__(self, settings: Settings) -> None:
        url, self._certificate = str(settings.server_url), settings.server_certificate
        self._url = url.rstrip("/") + PATH
        self._place = f"The registry at {urlsplit(url).netloc.rpartition('@')[2]}"
        self._session = requests.Session()
        self._session.headers["Content-Type"] = "application/json"
        if offered := settings.credentials:
            self._session.auth = requests.auth.HTTPBasicAuth(*map(os.fsencode, offered))

    def _send(self, call: str, body: bytes) -> bytes:
        try:
            response = self._session.post(
                self._url + call,
                body,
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
        return response.content
