"""The bento's entry point."""

from riskops.serving.http.service import Service

__all__ = ["Service"]
