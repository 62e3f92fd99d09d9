"""`up`: the registry, the endpoints and the monitor together, on loopback."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from subprocess import Popen

from riskops.core.errors import RiskopsError
from riskops.core.processes import LOOPBACK, Server, Supervised
from riskops.core.settings import Settings
from riskops.monitoring.launch import monitor_server
from riskops.registry.launch import registry_server
from riskops.registry.mlflow.server import secret_file
from riskops.serving.http.server import endpoint_server


@dataclass(frozen=True)
class Up:
    urls: dict[str, str]
    parts: dict[str, Supervised]
    key_file: Path | None
    """Where the endpoints' key is, unless RISKOPS_API_KEY gave it."""

    @property
    def processes(self) -> dict[str, Popen[bytes]]:
        """Each part's process, as it is now."""
        return {name: part.process for name, part in self.parts.items()}


@contextmanager
def up(
    registry_port: int = 5000,
    port: int = 3000,
    monitor_port: int = 8001,
    trends_port: int = 8002,
    *,
    settings: Settings | None = None,
) -> Iterator[Up]:
    """Run the registry, the endpoints and the monitor on loopback, inside a `with` block.

    A part that dies is started again, and the others go on meanwhile.

    Args:
        registry_port: Of MLflow's UI.
        port: Of the endpoints.
        monitor_port: Of the monitor's metrics.
        trends_port: Of Evidently's UI.
        settings: The store and the user. By default, those that the environment names.

    Returns:
        Each server's URL and process, and the file that holds the endpoints' key.

    Raises:
        RiskopsError: A port is taken, or the settings name another registry server.

    Example:
        >>> with riskops.up(5461, 3461, 8461, 8462) as running:
        ...     running.urls["Registry"]
        'http://127.0.0.1:5461'
    """
    settings = Settings.resolve(settings)
    if settings.server_url:
        raise RiskopsError(
            "`up` runs a registry of its own, but MLFLOW_TRACKING_URI names another. "
            "Unset it, or use `riskops serve`."
        )
    key_file = None if settings.api_key else secret_file("api-key", settings)
    with_key = replace(settings, api_key=key_file.read_text()) if key_file else settings
    servers: list[tuple[str, int, Callable[[], Server]]] = [
        ("Registry", registry_port, partial(registry_server, LOOPBACK, registry_port, settings)),
        ("Endpoints", port, partial(endpoint_server, LOOPBACK, port, with_key)),
        ("Monitor", trends_port, partial(monitor_server, monitor_port, trends_port, settings)),
    ]
    with ExitStack() as stack:
        parts = {
            name: stack.enter_context(Supervised(f"The {name.lower()}", start))
            for name, _, start in servers
        }
        yield Up({name: f"http://{LOOPBACK}:{at}" for name, at, _ in servers}, parts, key_file)
