"""What one request, and one worker, may be asked to hold."""

from riskops.core.errors import RiskopsError

MOST_BYTES = 32 << 20
MOST_ROWS = 10_000
MOST_PATIENTS = 500
"""Rows in a request to a model that reads records."""
MOST_EVENTS = 100_000
MOST_REQUESTS = 1024
MOST_LONG_REQUESTS = 128
MOST_BYTES_HELD = 4 * MOST_BYTES
BODY_SECONDS = 60


class Refusal(RiskopsError):
    """A request that is not answered, with its HTTP status."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise Refusal(413, f"A request may hold {limit:,} {what}. Split it, or use `predict`.")


def overloaded() -> Refusal:
    return Refusal(503, "The server is at its limit. Try again shortly.")
