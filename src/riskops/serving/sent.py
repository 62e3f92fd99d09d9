"""What a caller sends, whatever the kind of source."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from riskops.cohort import Rows
from riskops.core.errors import DataError, did_you_mean
from riskops.serving.limits import MOST_ROWS, Refusal, at_most

Sent = dict[str, Any]
_MOST_NAMED = 10


@dataclass(frozen=True)
class Read:
    rows: Rows
    ids: list[Any]
    """Each row's id, as it was sent."""
    warnings: list[list[str]]


def read_body(body: bytes, key: str, *switches: str) -> tuple[list[Sent], Sent]:
    """The objects listed under `key`, and the whole document."""
    try:
        document = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        raise Refusal(
            400,
            f"The body is not JSON, at line {error.lineno}, column {error.colno}. "
            "Send UTF-8, with null rather than NaN for a missing value.",
        ) from None
    listed = document.get(key) if isinstance(document, dict) else None
    if not (listed and isinstance(listed, list) and all(type(each) is dict for each in listed)):
        raise DataError(f'Expected JSON of the form {{"{key}": [{{"field": value}}]}}.')
    at_most(len(listed), MOST_ROWS, key)
    for name, value in document.items():
        if name not in (key, *switches):
            raise DataError(f"`{name[:50]}` is not an option.{did_you_mean(name, switches)}")
        if name != key and not isinstance(value, bool):
            raise DataError(f"`{name}` must be true or false.")
    return listed, document


def unused_fields(extra: Sequence[str], absent: Sequence[str]) -> list[str]:
    """A warning, which also points out a misspelling of an optional field."""
    if not extra:
        return []
    hint = next(filter(None, (did_you_mean(field, absent) for field in extra[:_MOST_NAMED])), "")
    return [f"These fields are not used: {some_of(extra)}{hint and '.'}{hint}"]


def some_of(names: Sequence[str]) -> str:
    shown = ", ".join(name[:80] for name in names[:_MOST_NAMED])
    return shown + (f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else "")
