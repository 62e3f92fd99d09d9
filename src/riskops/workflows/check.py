"""`check`: validate a spec without reading its data."""

import os

from riskops.spec import Spec, load_spec

SpecLike = Spec | str | os.PathLike[str]
DataLocation = str | os.PathLike[str] | None


def check(spec: SpecLike, data: DataLocation = None) -> Spec:
    """The spec, resolved. Raises SpecError with every mistake in it.

    `data` is a file, folder or URL that takes the place of the spec's source.
    """
    spec = spec if isinstance(spec, Spec) else load_spec(spec)
    if data is None:
        return spec
    from riskops.sources.locations import moved_to  # Checking alone needs no reader.

    return moved_to(spec, data)
