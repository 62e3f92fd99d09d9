"""`check`: validate a spec without reading its data."""

import os

from riskops.spec import Spec, load_spec

SpecLike = Spec | str | os.PathLike[str]


def check(spec: SpecLike) -> Spec:
    """The spec, resolved. Raises SpecError with every mistake in it."""
    return spec if isinstance(spec, Spec) else load_spec(spec)
