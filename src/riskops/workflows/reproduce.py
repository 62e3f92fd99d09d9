"""`reproduce`: train again from a version's sealed spec, and compare."""

import math
from collections.abc import Iterator
from typing import Any

from riskops.core.errors import RiskopsError
from riskops.core.frozen import Frozen
from riskops.core.progress import Progress, silent
from riskops.core.settings import Settings
from riskops.evidence.recalibration import recalibrate_to_prevalence
from riskops.training import train_model
from riskops.workflows.load import load
from riskops.workflows.seal import open_study, seal

_TOLERANCE = 1e-9
_FROM_OTHER_VERSIONS = {"champion", "holdout_uses"}


class Reproduced(Frozen):
    name: str
    version: int
    data_matches: bool
    evidence_matches: bool
    differences: dict[str, tuple[Any, Any]]
    """Each figure that differs: as sealed, and as found now."""
    libraries: dict[str, tuple[Any, Any]]
    """Each library whose version differs."""


def reproduce(
    model: str, progress: Progress = silent, *, settings: Settings | None = None
) -> Reproduced:
    """Train again from a version's sealed spec, and compare. Nothing is registered.

    Args:
        model: `name` for the champion, or `name/3` for a version.
        progress: Called with each stage, the steps done and the steps in all.
        settings: The store and the user. By default, those that the environment names.

    Returns:
        Whether the data and the evidence match, and each metric and library that differs.

    Raises:
        RiskopsError: There is no such version, or it is a recalibration.
        DataError: The data cannot be read.

    Example:
        >>> riskops.reproduce("readmission/1").evidence_matches
        True
    """
    settings = Settings.resolve(settings)
    loaded = load(model, settings=settings)
    sealed = loaded.bundle
    if sealed.record.recalibrated_from:
        raise RiskopsError(
            f"{loaded.version} is a recalibration. Reproduce the version it corrects."
        )
    progress("Building the cohort", 0, 0)
    study, sites = open_study(sealed.spec, settings)
    dataset = study.dataset
    again = seal(
        study, sites, recalibrate_to_prevalence(study, train_model(sealed.spec, dataset, progress))
    )
    was, now = (each.evidence.model_dump(exclude=_FROM_OTHER_VERSIONS) for each in (sealed, again))
    differences = dict(_differences(was, now))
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
