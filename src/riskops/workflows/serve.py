"""`serve`: every approved model behind one BentoML service."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from subprocess import Popen

from riskops.core.errors import RiskopsError
from riskops.core.processes import LOOPBACK
from riskops.serving.server import endpoint_server


@dataclass(frozen=True)
class Serving:
    url: str
    process: Popen[bytes]


@contextmanager
def serve(port: int = 3000, host: str = LOOPBACK, key: str | None = None) -> Iterator[Serving]:
    """Run the endpoints for as long as the `with` block lasts."""
    key = key or os.environ.get("RISKOPS_API_KEY")
    if not key:
        raise RiskopsError("Set RISKOPS_API_KEY to the key that callers will send.")
    with endpoint_server(host, port, key) as process:
        yield Serving(f"http://{host}:{port}", process)
