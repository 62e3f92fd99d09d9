"""Field types and shorthands that several sections share."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, WithJsonSchema

from riskops.core.settings import ENVIRONMENT_VARIABLE

Text = Annotated[str, WithJsonSchema({"type": ["string", "number", "boolean"]})]
"""Kept as typed, even where YAML would see a number."""

Share = Annotated[float, Field(gt=0, lt=1)]


def locate(value: Any) -> Any:
    """Anchor a relative path at the file that states it. URLs and `${VAR}` stay as written."""
    if not isinstance(value, str) or value.startswith("${"):
        return value
    if "://" not in value:
        folder = getattr(value, "folder", Path.cwd())
        return os.path.normpath(folder / os.path.expanduser(value))
    password = re.search(r"://[^/@:]*:([^@]+)@|[?&]password=([^&]+)", value)
    if password and not ENVIRONMENT_VARIABLE.fullmatch(password[1] or password[2]):
        raise ValueError("A spec is stored with the model. Write `${VAR}` for the password.")
    return value


Location = Annotated[str, BeforeValidator(locate)]


def one_or_many(item: Any) -> BeforeValidator:
    """Let a list of one be written without brackets."""
    return BeforeValidator(
        lambda value: value if isinstance(value, list | tuple) else [value],
        json_schema_input_type=item | list[item],
    )


def shorthand(model: type[BaseModel], short: Any, expand: Callable[[Any], Any]) -> BeforeValidator:
    """Let a map be written as its most common value; `expand` turns that into the map."""
    return BeforeValidator(
        lambda value: value if isinstance(value, dict | BaseModel) else expand(value),
        json_schema_input_type=model | short,
    )


def exactly_one(section: BaseModel, *keys: str) -> None:
    given = [key for key in keys if getattr(section, key) is not None]
    if len(given) != 1:
        found = f", not {' and '.join(given)}" if given else ""
        raise ValueError(f"Give exactly one of {', '.join(f'`{key}`' for key in keys)}{found}.")
