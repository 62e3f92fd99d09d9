"""`check`: validate a spec without reading its data."""

import os

from riskops.spec import Spec, load_spec
from riskops.spec.moving import moved_to

SpecLike = Spec | str | os.PathLike[str]
Source = str | os.PathLike[str] | None


def check(spec: SpecLike, data: Source = None) -> Spec:
    """The spec, resolved. Raises SpecError with every mistake in it.

    `data` is a file, folder or URL that takes the place of the spec's source.
    """
    spec = spec if isinstance(spec, Spec) else load_spec(spec)
    return spec if data is None else moved_to(spec, data)
