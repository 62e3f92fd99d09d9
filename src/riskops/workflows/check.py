"""`check`: validate a spec without reading its data."""

import os

from riskops.spec import Spec, load_spec

SpecLike = Spec | str | os.PathLike[str]
DataLocation = str | os.PathLike[str] | None


def check(spec: SpecLike, data: DataLocation = None) -> Spec:
    """Validate a spec without reading its data.

    Args:
        spec: A spec file, or a `Spec`.
        data: A file, folder or URL that takes the place of the spec's source.

    Returns:
        The spec, with all that it extends merged in.

    Raises:
        SpecError: The spec has mistakes. Each is in `problems`, with its file and line.

    Example:
        >>> riskops.check("readmission.yaml").outcome.window.days
        30
    """
    spec = spec if isinstance(spec, Spec) else load_spec(spec)
    if data is None:
        return spec
    from riskops.sources.locations import moved_to  # Checking alone needs no reader.

    return moved_to(spec, data)
