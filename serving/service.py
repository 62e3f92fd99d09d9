"""The bento's entry point."""

from riskops.serving.service import Service

__all__ = ["Service"]
