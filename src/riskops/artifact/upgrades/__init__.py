"""Reading an earlier format. The stored bytes never change, since the digest covers them.

An upgrade works on plain JSON and imports no live class, so it keeps its meaning for good.
"""

from collections.abc import Callable
from typing import Any

from riskops.artifact.upgrades import format_1

UPGRADES: dict[int, Callable[[dict[str, Any]], None]] = {1: format_1.upgrade}
"""For each earlier format, what turns its documents, by file name, into the next format's."""
