"""Runs of nines, such as 9999999, that a system wrote in place of a number."""

from collections.abc import Sequence

NINES = tuple(
    sign * float(f"{'9' * whole}.{'9' * decimals}")
    for sign in (1, -1)
    for whole in range(2, 13)
    for decimals in range(4)
    if whole + decimals >= 4
)
"""Four or more nines, of either sign: 9999, -99999, 999.9."""

Bounds = tuple[float, float]
"""A run of nines between these is a real value. Outside them it is missing."""

UNLEARNT: Bounds = (-9998.0, 100_000.0)
"""For a variable of which no other value is known."""
EXTREMES = 10
"""How many of the lowest and of the highest values `bounds_from` can use."""


def bounds_from(lowest: Sequence[float], highest: Sequence[float], count: int) -> Bounds:
    """From the extremes of a variable's `count` other values, the most extreme first.

    A run of nines is far outside if it is twice the farthest value, and a whole range beyond it.
    One value in 500 is passed over, so that a stray one does not vouch for a placeholder.
    """
    if not count:
        return UNLEARNT
    place = min(count // 500, len(lowest) - 1)
    low, high = lowest[place], highest[place]
    return low - max(high - low, abs(low)) if low < 0 else 0.0, high + max(high - low, abs(high))
