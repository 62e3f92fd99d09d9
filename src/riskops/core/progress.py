"""How long stages tell an interface where they are."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with the stage, the steps done and the steps in all (0 where unknown)."""


def silent(stage: str, done: int, total: int) -> None:
    """Report nothing."""
