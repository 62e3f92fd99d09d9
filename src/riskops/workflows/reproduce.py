"""`reproduce`: train again from a version's sealed spec, and compare."""

import math
from collections.abc import Iterator
from typing import Any

from riskops.cohort import build_dataset
from riskops.core.frozen import Frozen
from riskops.core.progress import Progress, silent
from riskops.training import train_model
from riskops.workflows.load import load
from riskops.workflows.train import seal

_TOLERANCE = 1e-9


class Reproduced(Frozen):
    name: str
    version: int
    data_matches: bool
    evidence_matches: bool
    differences: dict[str, tuple[Any, Any]]
    """Each figure that differs: as sealed, and as found now."""
    libraries: dict[str, tuple[Any, Any]]
    """Each library whose version differs."""


def reproduce(model: str, progress: Progress = silent) -> Reproduced:
    """Every fit is done afresh, and nothing is registered."""
    loaded = load(model)
    sealed = loaded.bundle
    progress("Building the cohort", 0, 0)
    dataset = build_dataset(sealed.spec)
    dataset.require_events()
    again = seal(sealed.spec, dataset, train_model(sealed.spec, dataset, progress))
    differences = dict(_differences(sealed.evidence.model_dump(), again.evidence.model_dump()))
    return Reproduced(
        name=loaded.version.name,
        version=loaded.version.number,
        data_matches=sealed.record.data_fingerprint == dataset.fingerprint,
        evidence_matches=not differences,
        differences=differences,
        libraries=dict(_differences(sealed.record.libraries, again.record.libraries)),
    )


def _differences(was: Any, now: Any, path: str = "") -> Iterator[tuple[str, tuple[Any, Any]]]:
    if isinstance(was, list | tuple) and isinstance(now, list | tuple):
        was, now = dict(enumerate(was)), dict(enumerate(now))
    if isinstance(was, dict) and isinstance(now, dict):
        for key in was | now:
            yield from _differences(was.get(key), now.get(key), f"{path}.{key}".lstrip("."))
    elif isinstance(was, float) and isinstance(now, float):
        if not math.isclose(was, now, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE):
            yield path, (was, now)
    elif was != now:
        yield path, (was, now)
