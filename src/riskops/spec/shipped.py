"""The specs that come with riskops."""

import re
from io import StringIO
from itertools import takewhile
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap

from riskops.core.documents import Node
from riskops.core.errors import RiskopsError
from riskops.core.extends import read_extended


def shipped() -> dict[str, Path]:
    """Each spec by name. A wheel holds them in the package, and a checkout beside `src`."""
    package = Path(__file__).parents[1]
    folder = package / "specs" if (package / "specs").is_dir() else package.parents[1] / "specs"
    return {file.stem: file for file in sorted(folder.glob("*.yaml"))}


def standalone(name: str) -> str:
    """A shipped spec as one file, with its comments and all that it extends."""
    specs = shipped()
    if name not in specs:
        listed = "".join(f"\n  {known}" for known in sorted(specs))
        raise RiskopsError(f"There is no spec `{name}` to start from. Choose one of:{listed}")
    yaml, text = YAML(), StringIO()
    yaml.width, yaml.preserve_quotes = 10_000, True
    yaml.indent(mapping=2, sequence=4, offset=2)
    tree, files = read_extended(specs[name])
    headers: dict[str, None] = {}
    documents = {}
    for file in files:
        lines = file.read_text(encoding="utf-8").splitlines(keepends=True)
        header = list(takewhile(lambda line: line.startswith("#"), lines))
        headers["".join(header)] = None
        documents[file] = yaml.load("".join(filter(str.strip, lines[len(header) :])))
    whole = _with_comments(tree, documents)
    for key in reversed([key for key in ("name", "description", "data") if key in whole]):
        whole.move_to_end(key, last=False)
    yaml.dump(whole, text)
    body = re.sub(r"\n(?!description:)(?=\w)", "\n\n", text.getvalue())
    return "#\n".join(filter(None, headers)) + body


def _with_comments(tree: Node, maps: dict[Path, Any]) -> Any:
    """A merged map, with each entry as its own file wrote it. `maps` holds each file's part."""
    assert isinstance(tree.value, dict)
    whole: Any = CommentedMap()
    for key, node in tree.value.items():
        if node.value is None:
            continue
        parts = {file: own[key] for file, own in maps.items() if isinstance(own.get(key), dict)}
        is_merged = isinstance(node.value, dict) and len(parts) > 1
        origin = maps[next(iter(parts)) if is_merged else node.file]
        whole[key] = _with_comments(node, parts) if is_merged else origin[key]
        if key in origin.ca.items:
            whole.ca.items[key] = origin.ca.items[key]
    return whole
