"""Keeping patients' own values, and small counts of patients, out of what people see."""

import re

SMALLEST_COUNT = 11


def is_small(count: float) -> bool:
    """Whether a count could point to individuals. Zero points to nobody."""
    return 0 < count < SMALLEST_COUNT


def masked(count: int) -> int | None:
    """A count fit to store outside the private store: None where it is small."""
    return None if is_small(count) else int(count)


def show_count(count: int | None) -> str:
    """A count, masked or not yet, as people read it."""
    return f"<{SMALLEST_COUNT}" if count is None or is_small(count) else f"{count:,}"


def show_shape(value: str) -> str:
    """A cell's form without its content: `>6.5 mg` becomes `>#.# xx`."""
    return re.sub(r"[^\W\d_]", "x", re.sub(r"\d", "#", value[:24]))
