"""Errors as a caller may see them."""

import logging
import traceback

from riskops.core.errors import RiskopsError


class HttpError(RiskopsError):
    """A request that is refused, with its HTTP status."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def overloaded() -> HttpError:
    return HttpError(503, "The server is at its limit. Try again shortly.")


def safe_error(error: Exception) -> RiskopsError:
    """An unexpected error's message may quote a patient's value, so only its stack is logged."""
    if isinstance(error, RiskopsError):
        return error
    stack = "".join(traceback.format_tb(error.__traceback__))
    logging.getLogger(__name__).error("Unexpected %s in\n%s", type(error).__name__, stack)
    return HttpError(500, "The server failed unexpectedly. Its own log says where.")
