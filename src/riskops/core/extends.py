"""`extends`: laying a YAML file over the files that it builds on."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from riskops.core.documents import Node, read_document
from riskops.core.errors import RiskopsError, SpecError

_LOG = logging.getLogger(__name__)

MAX_EXTENDED = 20

FindParent = Callable[[Path, str], Path]
"""From a file and a name under its `extends` to the file that is meant. May raise RiskopsError."""


def _beside(file: Path, name: str) -> Path:
    if not (parent := file.parent / name).is_file():
        raise RiskopsError(f"There is no file {parent}.")
    return parent


def read_extended(file: Path, find: FindParent = _beside) -> tuple[Node, list[Path]]:
    """The merged tree, and the files that it came from, each after those that it extends."""
    files: list[Path] = []

    def merged(file: Path, chain: tuple[Path, ...]) -> Node:
        tree = read_document(file)
        assert isinstance(tree.value, dict)
        own, base = dict(tree.value), replace(tree, value={})
        extends = own.pop("extends", None)
        stated = [] if extends is None or extends.value is None else extends.plain()
        chain = (*chain, file.resolve())
        for name in stated if isinstance(stated, list) else [stated]:
            try:
                parent = _checked_parent(file, name, find, chain, len(files))
            except RiskopsError as error:
                raise SpecError([tree.problem(["extends"], str(error))]) from None
            base = base.under(merged(parent, chain))
        _LOG.debug("Read %s", file)
        files.append(file)
        return base.under(replace(tree, value=own))

    return merged(file, ()), files


def _checked_parent(
    file: Path, name: object, find: FindParent, chain: tuple[Path, ...], finished: int
) -> Path:
    if not isinstance(name, str):
        raise RiskopsError("Expected a file, or a list of files.")
    parent = find(file, name)
    if parent.resolve() in chain:
        raise RiskopsError(f"`{name}` extends this file in turn.")
    if finished + len(chain) > MAX_EXTENDED:
        raise RiskopsError(f"It extends more than the limit of {MAX_EXTENDED} files in all.")
    return parent
