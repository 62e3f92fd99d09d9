"""From a spec file, through the files that it extends, to a checked `Spec`."""

import os
from dataclasses import replace
from pathlib import Path

from riskops.core.documents import Node, read_document
from riskops.core.errors import SpecError
from riskops.core.validation import validate
from riskops.spec.checks import cross_check
from riskops.spec.root import Spec

MAX_EXTENDED = 20


def load_spec(path: str | os.PathLike[str]) -> Spec:
    """Read and check a spec without touching its data. Raises SpecError with every mistake."""
    tree = _merged(Path(path), chain=(), read=[])
    spec = validate(Spec, tree)
    spec._tree = tree
    if problems := [spec.problem(path, message) for path, message in cross_check(spec)]:
        raise SpecError(problems)
    return spec


def _merged(file: Path, chain: tuple[Path, ...], read: list[Path]) -> Node:
    tree = read_document(file)
    assert isinstance(tree.value, dict)
    own = dict(tree.value)
    extends = own.pop("extends", None)
    merged = replace(tree, value={})
    chain = (*chain, file.resolve())

    def refuse(message: str) -> SpecError:
        return SpecError([tree.problem(["extends"], message)])

    stated = [] if extends is None or extends.value is None else extends.plain()
    for name in stated if isinstance(stated, list) else [stated]:
        if not isinstance(name, str):
            raise refuse("Expected a file, or a list of files.")
        parent = file.parent / name
        read.append(parent)
        if not parent.is_file():
            raise refuse(f"There is no file {parent}.")
        if parent.resolve() in chain:
            raise refuse(f"`{name}` extends this file in turn.")
        if len(read) > MAX_EXTENDED:
            raise refuse(f"The spec extends more than the limit of {MAX_EXTENDED} files in all.")
        merged = merged.under(_merged(parent, chain, read))
    return merged.under(replace(tree, value=own))
