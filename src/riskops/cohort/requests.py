"""What reading a request's rows gives, whatever the kind of source."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from riskops.cohort.dataset import Rows
from riskops.core.errors import TooLargeError, did_you_mean
from riskops.sources.tables.columns import Column

SentRow = dict[str, Any]
JsonSchema = dict[str, Any]

_MAX_NAMED = 10
_JSON_TYPES = {
    "number": (["number", "string"], "A number"),
    "boolean": (["boolean", "string", "integer"], "True or false"),
    "time": (["string"], "A date or time"),
    "text": (["string", "number"], "Text"),
}


@dataclass(frozen=True)
class ParsedRequest:
    rows: Rows
    ids: list[Any]
    """Each row's id, as it was sent."""
    warnings: list[list[str]]
    """For each row, what its caller should know about how it was sent."""


def at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise TooLargeError(f"A request may hold {limit:,} {what}. Split it, or use `predict`.")


def field_schema(column: Column) -> JsonSchema:
    types, words = _JSON_TYPES[column.kind]
    return {"type": [*types, "null"], "description": words}


def unused_fields(extra: Sequence[str], absent: Sequence[str]) -> list[str]:
    """A warning, which also points out a misspelling of an optional field."""
    if not extra:
        return []
    hint = next(filter(None, (did_you_mean(field, absent) for field in extra[:_MAX_NAMED])), "")
    return [f"These fields are not used: {some_of(extra)}{hint and '.'}{hint}"]


def some_of(names: Sequence[str]) -> str:
    shown = ", ".join(name[:80] for name in names[:_MAX_NAMED])
    return shown + (f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else "")
