"""`serve`: every approved model behind one BentoML service."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from subprocess import Popen

from riskops.core.errors import RiskopsError
from riskops.core.processes import LOOPBACK
from riskops.serving.keys import add_key, stored_keys, valid_keys
from riskops.serving.server import endpoint_server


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
) -> Iterator[Serving]:
    """Run the endpoints for as long as the `with` block lasts. `key` adds to the stored keys."""
    has_key = key or valid_keys()
    if not has_key and stored_keys():
        raise RiskopsError("Every key has been revoked. Make one with `riskops keys add NAME`.")
    # It is stored only once the server is up, or a failed start would lose it unseen.
    with endpoint_server(host, port, key, workers, retention) as process:
        address = f"[{host}]" if ":" in host else host
        yield Serving(f"http://{address}:{port}", process, None if has_key else add_key("first"))
