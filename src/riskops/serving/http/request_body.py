"""Reading a request's JSON body."""

import orjson

from riskops.cohort.requests import SentRow, at_most
from riskops.core.errors import DataError, did_you_mean
from riskops.serving.http.errors import HttpError
from riskops.serving.http.limits import MAX_ROWS


def parse_body(body: bytes, key: str, *options: str) -> tuple[list[SentRow], SentRow]:
    """The objects listed under `key`, and the whole document."""
    try:
        document = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        raise HttpError(
            400,
            f"The body is not JSON, at line {error.lineno}, column {error.colno}. "
            "Send UTF-8, with null rather than NaN for a missing value.",
        ) from None
    listed = document.get(key) if isinstance(document, dict) else None
    if not (listed and isinstance(listed, list) and all(type(each) is dict for each in listed)):
        raise DataError(f'Expected JSON of the form {{"{key}": [{{"field": value}}]}}.')
    at_most(len(listed), MAX_ROWS, key)
    for name, value in document.items():
        if name not in (key, *options):
            raise DataError(f"`{name[:50]}` is not an option.{did_you_mean(name, options)}")
        if name != key and not isinstance(value, bool):
            raise DataError(f"`{name}` must be true or false.")
    return listed, document
