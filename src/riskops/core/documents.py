"""YAML files, read as trees that remember where each value was written.

Every scalar stays text until a field asks for a number, so `0389`, `250.10` and `No` are kept
as typed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, nodes
from ruamel.yaml.error import YAMLError

from riskops.core.errors import Problem, SpecError

MAX_BYTES = 256_000
MAX_VALUES = 100_000
MAX_NESTING = 30

KeyPath = Sequence[str | int]


class YamlText(str):
    """Text from a YAML file. `folder` is where a relative path in it starts."""

    folder: Path


@dataclass(frozen=True)
class Node:
    value: "str | list[Node] | dict[str, Node] | None"
    file: Path
    line: int

    def plain(self) -> Any:
        """The tree as dicts, lists and text. Keys set to null are left out."""
        if isinstance(self.value, dict):
            return {key: n.plain() for key, n in self.value.items() if n.value is not None}
        if isinstance(self.value, list):
            return [node.plain() for node in self.value]
        if self.value is None:
            return None
        text = YamlText(self.value)
        text.folder = self.file.absolute().parent
        return text

    def under(self, other: "Node") -> "Node":
        """This tree with another laid over it: maps merge, and all else is replaced."""
        if not (isinstance(self.value, dict) and isinstance(other.value, dict)):
            return other
        merged = dict(self.value)
        for key, node in other.value.items():
            merged[key] = merged[key].under(node) if key in merged else node
        return replace(other, value=merged)

    def problem(self, path: KeyPath, message: str) -> Problem:
        """A mistake, placed at the deepest part of the path that was written."""
        node, key = self, ""
        for part in path:
            if isinstance(node.value, dict) and part in node.value:
                node, key = node.value[str(part)], f"{key}.{part}"
            elif isinstance(node.value, list) and isinstance(part, int) and part < len(node.value):
                node, key = node.value[part], f"{key}[{part}]"
        return Problem(message, key.lstrip("."), str(node.file), node.line)


def read_document(file: Path) -> Node:
    """Read a YAML 1.2 file whose top level is a map."""
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise _error(file, 0, f"The file is larger than the limit of {MAX_BYTES:,} bytes.")
        root = YAML(typ="safe", pure=True).compose(content)
    except OSError as error:
        raise _error(file, 0, f"Cannot read the file: {error.strerror}.") from None
    except RecursionError:
        raise _error(file, 0, _TOO_DEEP) from None
    except YAMLError as error:
        raise _syntax_error(file, error) from None
    if not isinstance(root, nodes.MappingNode):
        raise _error(file, 1, "Expected lines of the form `key: value`.")
    return _convert(root, file, root.start_mark.line + 1, 0, iter(range(MAX_VALUES)))


_TOO_DEEP = f"The file nests deeper than the limit of {MAX_NESTING} levels."


def _error(file: Path, line: int, message: str) -> SpecError:
    return SpecError([Problem(message, file=str(file), line=line)])


def _syntax_error(file: Path, error: Any) -> SpecError:
    if getattr(error, "problem_mark", None) is None:
        return _error(file, 0, "The file is not UTF-8 text. Save it as UTF-8.")
    hint = " Put quotes around text that starts with `*`." if "alias" in str(error) else ""
    return _error(file, error.problem_mark.line + 1, f"Not valid YAML: {error.problem}.{hint}")


def _convert(node: nodes.Node, file: Path, line: int, depth: int, budget: Iterator[int]) -> Node:
    if depth > MAX_NESTING:
        raise _error(file, line, _TOO_DEEP)
    if next(budget, None) is None:
        raise _error(file, line, f"Aliases expand past the limit of {MAX_VALUES:,} values.")
    if not str(node.tag).startswith("tag:yaml.org,2002:"):
        raise _error(file, line, "A leading `!` starts a YAML tag. Write NOT, or add quotes.")
    if isinstance(node, nodes.ScalarNode):
        return Node(None if str(node.tag).endswith(":null") else node.value, file, line)
    if isinstance(node, nodes.SequenceNode):
        items = [_convert(n, file, n.start_mark.line + 1, depth + 1, budget) for n in node.value]
        return Node(items, file, line)
    entries: dict[str, Node] = {}
    for key, child in node.value:
        key_line = key.start_mark.line + 1
        if not isinstance(key, nodes.ScalarNode) or key.value == "<<":
            raise _error(file, key_line, "A key must be plain text. Use `extends` to merge maps.")
        if key.value in entries:
            first = entries[key.value].line
            raise _error(file, key_line, f"`{key.value}` is already set on line {first}.")
        entries[key.value] = _convert(child, file, key_line, depth + 1, budget)
    return Node(entries, file, line)
