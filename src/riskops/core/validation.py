"""Checking a YAML tree against a pydantic model, in words that its author can act on."""

from collections.abc import Iterator
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from riskops.core.documents import Node
from riskops.core.errors import Problem, SpecError, did_you_mean

M = TypeVar("M", bound=BaseModel)

_EXPECTED = {
    "model_type": "Expected a map of keys and values.",
    "dict_type": "Expected a map of names and values.",
    "tuple_type": "Expected a list, such as `[a, b]`.",
    "string_type": "Expected text. Put quotes around text that starts with `[` or `{`.",
    "too_short": "Expected at least one entry.",
}


def validate(model: type[M], tree: Node) -> M:
    """Build the model from the tree, or raise one SpecError that lists every mistake."""
    try:
        return model.model_validate(tree.plain())
    except ValidationError as error:
        details = error.errors()
    messages = [(detail, _message(model, detail)) for detail in details]
    raise SpecError(
        tree.problem(detail["loc"], message)
        for detail, message in messages
        if not _follows_from_another(detail, messages)
    )


def from_options(model: type[M], options: dict[str, Any]) -> M:
    """Like `validate`, for values that came from a command line or a Python call."""
    try:
        return model.model_validate(options)
    except ValidationError as error:
        details = error.errors()
    raise SpecError(Problem(_message(model, d), ".".join(map(str, d["loc"]))) for d in details)


def _follows_from_another(detail: ErrorDetails, messages: list[tuple[ErrorDetails, str]]) -> bool:
    """A misspelt key is also a missing one, and a list of bad entries is also an empty one."""
    path = detail["loc"]
    if detail["type"] == "too_short":
        return any(
            other is not detail and other["loc"][: len(path)] == path for other, _ in messages
        )
    return detail["type"] == "missing" and any(
        other["loc"][:-1] == path[:-1] and text.endswith(f"mean `{path[-1]}`?")
        for other, text in messages
    )


def _message(model: type[BaseModel], detail: ErrorDetails) -> str:
    kind, path, value = detail["type"], detail["loc"], detail["input"]
    if kind == "extra_forbidden":
        keys = _keys_at(model, path[:-1])
        hint = did_you_mean(str(path[-1]), keys) or f" The keys here are {', '.join(keys)}."
        return f"Unknown key `{path[-1]}`.{hint}"
    if kind == "missing":
        return f"`{path[-1]}` is required."
    if kind == "value_error":
        return str(detail["ctx"]["error"])
    if kind == "literal_error":
        expected = detail["ctx"]["expected"]
        choices = expected.split("'")[1::2]
        return f"Expected {expected}, not `{value}`.{did_you_mean(str(value), choices)}"
    if kind in _EXPECTED:
        return _EXPECTED[kind]
    message = detail["msg"].split(", unable")[0].replace("Input should be", "Expected")
    return f"{message}, not `{value}`." if isinstance(value, str) else f"{message}."


def _keys_at(model: type[BaseModel], path: tuple[str | int, ...]) -> list[str]:
    """The keys allowed at a path. Parts that are not fields are names, positions or union tags."""
    models, named = [model], False
    for part in path:
        if named:
            named = False
            continue
        fields = [f for m in models for k, f in m.model_fields.items() if part in (k, f.alias)]
        if fields:
            models = [inner for field in fields for inner in _models_in(field.annotation)]
            named = getattr(fields[0].annotation, "__origin__", None) is dict
        else:
            models = [m for m in models if m.__name__ == part] or models
    return list(dict.fromkeys(f.alias or k for m in models for k, f in m.model_fields.items()))


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
