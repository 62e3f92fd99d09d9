"""`extract`: the cohort as a table."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING

from riskops.cohort import build_dataset
from riskops.core.files import spare_inputs
from riskops.core.settings import Settings
from riskops.sources.tables.writing import check_destination, write_table
from riskops.workflows.check import DataLocation, SpecLike, check

if TYPE_CHECKING:
    import pandas as pd


def extract(
    spec: SpecLike, data: DataLocation = None, *, settings: Settings | None = None
) -> "pd.DataFrame":
    """Build a spec's cohort.

    Args:
        spec: A spec file, or the result of `check`.
        data: A file, folder or URL that takes the place of the spec's source.
        settings: The store and the user. By default, those that the environment names.

    Returns:
        Each row's id, subject, index time, outcome, follow-up in days and variables.

    Raises:
        SpecError: The spec has mistakes, or does not fit its data. All are listed.
        DataError: The data cannot be read.

    Example:
        >>> list(riskops.extract("readmission.yaml").columns[:5])
        ['id', 'subject', 'index_time', 'outcome', 'follow_up']
    """
    settings = Settings.resolve(settings)
    frame: pd.DataFrame = build_dataset(check(spec, data), settings).table().to_pandas()
    return frame


def extract_to(
    spec: SpecLike,
    out: str | os.PathLike[str],
    warn: Callable[[str], None] = lambda text: None,
    *,
    settings: Settings | None = None,
) -> int:
    """Write the same columns as CSV or Parquet, and count the rows."""
    settings = Settings.resolve(settings)
    check_destination(Path(out))
    spec = check(spec)
    spare_inputs(Path(out), *_values(spec.model_dump(), settings))
    dataset = build_dataset(spec, settings)
    for finding in dataset.findings:
        warn(str(finding))
    return write_table(dataset.pieces(), Path(out))


def _values(tree: object, settings: Settings) -> Iterator[object]:
    """All that a spec states, and so every file that it names."""
    if isinstance(tree, dict | list | tuple):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from _values(branch, settings)
    else:
        yield Template(tree).safe_substitute(settings.variables) if isinstance(tree, str) else tree
