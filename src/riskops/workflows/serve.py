"""`serve`: every approved model behind one BentoML service."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from subprocess import Popen

from riskops.core.errors import RiskopsError
from riskops.core.processes import LOOPBACK
from riskops.core.settings import Settings
from riskops.serving.http.server import endpoint_server
from riskops.serving.keys import KeyStore


@dataclass(frozen=True)
class Serving:
    url: str
    process: Popen[bytes]
    new_key: str | None
    """A key made just now, because there has never been one."""


@contextmanager
def serve(
    port: int = 3000,
    host: str = LOOPBACK,
    key: str | None = None,
    *,
    workers: int | None = None,
    retention: str | None = None,
    settings: Settings | None = None,
) -> Iterator[Serving]:
    """Run the endpoints for as long as the `with` block lasts.

    Args:
        port: The port to listen on.
        host: The address to listen on. Beyond loopback, put TLS in front.
        key: An API key to accept beside the stored ones.
        workers: The number of processes.
        retention: How long the prediction log is kept, such as `2y`. By default, for ever.
        settings: The store and the user. By default, those that the environment names.

    Returns:
        The server's `url`, and a `new_key` if the store has never had one.

    Raises:
        RiskopsError: The port is taken, every key is revoked, or the retention is too short.

    Example:
        >>> from urllib.request import urlopen
        >>> with riskops.serve(port=3456, key="a-long-and-secret-key") as serving:
        ...     urlopen(f"{serving.url}/health").status
        200
    """
    settings = Settings.resolve(settings)
    stated = {"api_key": key, "workers": workers, "log_retention": retention}
    settings = replace(settings, **{name: value for name, value in stated.items() if value})  # type: ignore[arg-type]
    keys = KeyStore(settings)
    has_key = keys.valid()
    if not has_key and keys.stored():
        raise RiskopsError("Every key has been revoked. Make one with `riskops keys add NAME`.")
    # It is stored only once the server is up, or a failed start would lose it unseen.
    with endpoint_server(host, port, settings) as process:
        address = f"[{host}]" if ":" in host else host
        yield Serving(f"http://{address}:{port}", process, None if has_key else keys.add("first"))
