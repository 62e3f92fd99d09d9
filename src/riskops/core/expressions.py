"""Checked expressions: one scalar DuckDB expression whose result depends on its inputs alone."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from typing import Annotated, Any

from pydantic import AfterValidator, WithJsonSchema

from riskops.core.errors import did_you_mean
from riskops.core.sql import calculator, identifier, literal

MAX_LENGTH = 20_000
MAX_DEPTH = 100

_Node = dict[str, Any]
_ALLOWED_CLASSES = {
    "BETWEEN", "CASE", "CAST", "COLLATE", "COLUMN_REF", "COMPARISON", "CONJUNCTION", "CONSTANT",
    "FUNCTION", "OPERATOR", "TYPE",
}  # fmt: skip
_CLASS_NAMES = {"SUBQUERY": "a subquery", "WINDOW": "a window function", "STAR": "`*` or COLUMNS"}
_BRIEF = "skip_null := true, skip_empty := true"
_PLAIN_SELECT = {"type", "cte_map", "select_list", "from_table", "aggregate_handling"}
# DuckDB's catalogue does not say whether a macro is repeatable, so the good ones are listed.
_MACROS = {"date_add", "days_in_month", "fdiv", "if", "nullif", "split_part"}


@lru_cache(maxsize=8192)
def references(text: str) -> tuple[tuple[str, ...], ...]:
    """The dotted names that an expression reads. Raises ValueError if it breaks a rule."""
    found = []
    for node in _nodes(_parse(text), depth=0):
        if node["class"] not in _ALLOWED_CLASSES:
            what = _CLASS_NAMES.get(node["class"], f"a {node['class'].lower().replace('_', ' ')}")
            raise ValueError(f"An expression cannot hold {what}.")
        if node["class"] == "FUNCTION":
            _check_call(node)
        elif node["class"] == "COLUMN_REF":
            found.append(tuple(node["column_names"]))
        elif node["type"] == "OPERATOR_TRY":
            raise ValueError("TRY would hide unreadable values. Test for them with CASE.")
    return tuple(dict.fromkeys(found))


def names(text: str) -> tuple[str, ...]:
    """The variables that an expression reads, as it spells them."""
    return tuple(dict.fromkeys(path[0] for path in references(text)))


def bare_name(text: str) -> str | None:
    """The variable's name, if the expression is nothing more than that."""
    node = _parse(text)
    is_bare = node["class"] == "COLUMN_REF" and len(node["column_names"]) == 1
    return str(node["column_names"][0]) if is_bare else None


def as_expression(name: str) -> str:
    """A column's name, in quotes only if it needs them."""
    with suppress(ValueError):
        if re.fullmatch(r"[A-Za-z]\w*", name) and bare_name(name):
            return name
    return identifier(name)


def with_dotted_names_quoted(text: str) -> str:
    """`d.time` as the one name that it is. YAML takes the quotes off `"d.time"`."""
    for name in (".".join(path) for path in references(text) if len(path) > 1):
        pattern = rf"""('[^']*'|"[^"]*")|(?<![\w.])({re.escape(name)})(?![\w.])"""
        text = re.sub(pattern, lambda found: found[1] or f'"{found[2]}"', text)
    return text


def text_constants(text: str) -> set[str]:
    """What an expression holds in single quotes."""
    return {
        found.replace("''", "'") for found in re.findall(r"""'((?:[^']|'')*)'|"[^"]*\"""", text)
    }


def enclosed(text: str) -> str:
    """A checked expression, ready to stand inside a query even if it ends in a comment."""
    return f"({text}\n)" if "--" in text else f"({text})"


def _parse(text: str) -> _Node:
    if len(text) > MAX_LENGTH:
        raise ValueError(f"The expression is longer than the limit of {MAX_LENGTH:,} characters.")
    if not text.strip() or "\0" in text:
        raise ValueError("The expression is empty or holds a NUL character.")
    # Only a lone expression parses both bare and in brackets.
    for query in (f"SELECT {text}", f"SELECT {enclosed(text)}"):
        serialize = f"SELECT json_serialize_sql({literal(query)}, {_BRIEF})"
        try:
            tree = json.loads(calculator().sql(serialize).fetchall()[0][0])
        except RecursionError:
            raise _too_deep() from None
        if tree["error"]:
            reason = tree["error_message"].splitlines()[0]
            raise ValueError(f"`{text[:200]}` is not a valid expression: {reason}.")
        select = tree["statements"][0]["node"]
        if (
            len(tree["statements"]) > 1
            or set(select) - _PLAIN_SELECT
            or len(select["select_list"]) != 1
            or select["from_table"]["type"] != "EMPTY"
        ):
            raise ValueError(f"`{text[:200]}` is more than one expression.")
    node: _Node = select["select_list"][0]
    return node


def _too_deep() -> ValueError:
    return ValueError(f"The expression nests deeper than the limit of {MAX_DEPTH} levels.")


def _nodes(value: Any, depth: int) -> Iterator[_Node]:
    if depth > MAX_DEPTH:
        raise _too_deep()
    if isinstance(value, dict):
        if "class" in value:
            depth += 1
            yield value
        value = list(value.values())
    if isinstance(value, list):
        for child in value:
            yield from _nodes(child, depth)


def _check_call(node: _Node) -> None:
    name = node["function_name"].lower()
    if name == "//":
        raise ValueError("`//` does not round down decimal numbers. Write `floor(a / b)`.")
    if node["is_operator"] or name in _MACROS:
        return
    kind = _functions().get(name)
    if kind == "varying" or (name == "age" and len(node.get("arguments", ())) == 1):
        raise ValueError(f"`{name}()` can vary between calls, so an expression cannot use it.")
    if kind == "aggregate":
        hint = {"min": " Use `least`.", "max": " Use `greatest`."}.get(name, "")
        raise ValueError(f"`{name}()` combines rows, and an expression sees only one.{hint}")
    if kind != "scalar":
        usable = (function for function, kind in _functions().items() if kind == "scalar")
        hint = did_you_mean(name, usable) if kind is None else ""
        raise ValueError(f"`{name}()` is not a function that an expression can use.{hint}")


@cache
def _functions() -> dict[str, str]:
    catalogue = calculator().sql(
        """SELECT function_name, CASE
               WHEN bool_or(function_type = 'scalar' AND stability = 'CONSISTENT') THEN 'scalar'
               WHEN bool_or(function_type = 'scalar') THEN 'varying'
               ELSE min(function_type) END
           FROM duckdb_functions() GROUP BY ALL"""
    )
    return dict(catalogue.fetchall())


def _checked(text: str) -> str:
    references(text)
    return text


Expression = Annotated[
    str, AfterValidator(_checked), WithJsonSchema({"type": ["string", "number", "boolean"]})
]
ColumnExpression = Annotated[Expression, AfterValidator(with_dotted_names_quoted)]
"""One over a table's columns."""
