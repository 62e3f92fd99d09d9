"""From a spec file, through the files that it extends, to a checked `Spec`."""

import os
from pathlib import Path

from riskops.core.errors import SpecError
from riskops.core.extends import read_extended
from riskops.core.validation import validate
from riskops.spec.checks import cross_check
from riskops.spec.root import Spec


def load_spec(path: str | os.PathLike[str]) -> Spec:
    """Read and check a spec without touching its data. Raises SpecError with every mistake."""
    tree = read_extended(Path(path))[0]
    spec = validate(Spec, tree)
    spec._tree = tree
    if problems := [spec.problem(path, message) for path, message in cross_check(spec)]:
        raise SpecError(problems)
    return spec
