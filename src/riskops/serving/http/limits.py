"""What one request, and one worker, may be asked to hold."""

from riskops.core.errors import RiskopsError

MAX_BYTES = 32 << 20
MAX_ROWS = 10_000
MAX_REQUESTS = 1024
MAX_LONG_REQUESTS = 128
MAX_BYTES_HELD = 4 * MAX_BYTES
BODY_SECONDS = 60


class Refusal(RiskopsError):
    """A request that is not answered, with its HTTP status."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def overloaded() -> Refusal:
    return Refusal(503, "The server is at its limit. Try again shortly.")
