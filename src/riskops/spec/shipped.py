"""The specs that come with riskops."""

import re
from io import StringIO
from itertools import takewhile
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from riskops.core.errors import RiskopsError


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
    headers: dict[str, None] = {}
    yaml.dump(_flattened(specs[name], yaml, headers), text)
    body = re.sub(r"\n(?!description:)(?=\w)", "\n\n", text.getvalue())
    return "#\n".join(filter(None, headers)) + body


def _flattened(file: Path, yaml: YAML, headers: dict[str, None]) -> Any:
    lines = file.read_text(encoding="utf-8").splitlines(keepends=True)
    header = list(takewhile(lambda line: line.startswith("#"), lines))
    own = yaml.load("".join(filter(str.strip, lines[len(header) :])))
    extends = own.pop("extends", [])
    names = [extends] if isinstance(extends, str) else extends
    first, *others = [*(_flattened(file.parent / name, yaml, headers) for name in names), own]
    headers["".join(header)] = None
    for other in others:
        _lay_over(first, other)
    for key in reversed([key for key in ("name", "description", "data") if key in first]):
        first.move_to_end(key, last=False)
    return first


def _lay_over(base: Any, over: Any) -> None:
    for key, value in over.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            _lay_over(base[key], value)
        elif value is None:
            base.pop(key, None)
        else:
            base[key] = value
            if key in over.ca.items:
                base.ca.items[key] = over.ca.items[key]
