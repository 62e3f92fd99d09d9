"""Durations such as `30d` or `1.5y`."""

import re
from datetime import timedelta
from typing import Annotated

from pydantic import BeforeValidator, PlainSerializer, WithJsonSchema

DAY = timedelta(days=1)
UNITS = {
    "y": 365.25 * DAY,
    "w": 7 * DAY,
    "d": DAY,
    "h": timedelta(hours=1),
    "min": timedelta(minutes=1),
}
_FORM = r"^(\d{1,9}(?:\.\d+)?) ?(min|h|d|w|y)$"
_LONGEST = 200 * UNITS["y"]


def parse_duration(text: object) -> timedelta:
    if isinstance(text, timedelta):
        return text
    match = re.match(_FORM, str(text).strip())
    if not match:
        raise ValueError(
            f"`{text}` is not a duration. Write a number with min, h, d, w or y, such as `30d`."
        )
    if float(match[1]) > _LONGEST / UNITS[match[2]]:
        raise ValueError(f"`{text}` is longer than the limit of 200y.")
    return float(match[1]) * UNITS[match[2]]


def format_duration(span: timedelta) -> str:
    """The duration in the largest unit, weeks aside, that divides it."""
    for unit in ("y", "d", "h"):
        if span and not span % UNITS[unit]:
            return f"{span // UNITS[unit]}{unit}"
    return f"{span / UNITS['min']:.8f}".rstrip("0").rstrip(".") + "min"


def _parse_offset(text: object) -> timedelta:
    if isinstance(text, str) and text.startswith("-"):
        return -parse_duration(text[1:])
    return parse_duration(text)


Offset = Annotated[
    timedelta,
    BeforeValidator(_parse_offset),
    PlainSerializer(format_duration),
    WithJsonSchema({"type": "string", "pattern": _FORM.replace("^", "^-?")}),
]
"""A duration that may be negative."""

Duration = Annotated[
    timedelta,
    BeforeValidator(parse_duration),
    PlainSerializer(format_duration),
    WithJsonSchema({"type": "string", "pattern": _FORM}),
]
