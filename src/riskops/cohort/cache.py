"""Reusing an extraction for as long as its spec, its files and riskops itself are unchanged."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from riskops.cohort.arrow_file import read_dataset, write_dataset
from riskops.cohort.dataset import Dataset
from riskops.core.files import replacing
from riskops.core.frozen import Frozen
from riskops.core.settings import Settings
from riskops.spec import Spec
from riskops.spec.data import SOURCES

_LOG = logging.getLogger(__name__)

_KEPT = 4
_PLACES = {*SOURCES, "file", "mapping"}
_SECTIONS: dict[str, Any] = dict.fromkeys(
    ("data", "concepts", "variables", "cohort", "outcome", "features", "baseline", "subgroups"),
    True,
) | {"validation": {"holdout", "seed"}}


def cached(spec: Spec, settings: Settings, build: Callable[[Spec, Settings], Dataset]) -> Dataset:
    """A server cannot say whether it has changed, so it is read every time."""
    key = _key(spec, settings)
    if key is None:
        return build(spec, settings)
    folder = settings.private_folder("extractions")
    file = folder / f"{key}.arrow"
    with suppress(OSError, ValueError):
        dataset = read_dataset(file)
        file.touch()
        _LOG.debug("Reusing the extraction in %s", file)
        return dataset
    dataset = build(spec, settings)
    if _key(spec, settings) == key:
        with suppress(OSError):
            with replacing(file) as draft:
                write_dataset(dataset, draft)
            for old in sorted(folder.glob("[!.]*"), key=os.path.getmtime)[:-_KEPT]:
                old.unlink()
    return dataset


def _key(spec: Spec, settings: Settings) -> str | None:
    stated = spec.model_dump(mode="json", include=_SECTIONS)
    places = [settings.expand(place) for place in _places(spec)]
    if any("://" in place for place in places):
        return None
    files = list(Path(__file__).parents[1].rglob("*.py"))
    for place in map(Path, places):
        # A DuckDB file keeps its latest changes in a log beside it.
        files += [place, place.with_name(f"{place.name}.wal")] if place.is_file() else []
        files += [Path(f, n) for f, _, names in os.walk(place, followlinks=True) for n in names]
    seen = [
        (str(file), (stat := file.stat()).st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino)
        for file in sorted(files)
        if file.exists() and not file.absolute().is_relative_to(settings.home / "private")
    ]
    versions = duckdb.__version__, np.__version__, pa.__version__
    return hashlib.sha256(repr((stated, places, seen, versions)).encode()).hexdigest()


def _places(part: Any) -> Iterator[str]:
    """Every file, folder and URL that the sections name."""
    if isinstance(part, Spec):
        part = (part.data, part.concepts, part.variables, part.cohort)
    if isinstance(part, Frozen):
        yield from (value for key, value in part if key in _PLACES and isinstance(value, str))
        part = dict(part)
    for child in (
        part.values() if isinstance(part, dict) else part if isinstance(part, tuple) else ()
    ):
        yield from _places(child)
