"""`extract`: the cohort as a table."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from riskops.cohort import build_dataset
from riskops.core.files import spare_inputs
from riskops.sources.writing import check_destination, write_table
from riskops.workflows.check import Source, SpecLike, check

if TYPE_CHECKING:
    import pandas as pd


def extract(spec: SpecLike, data: Source = None) -> "pd.DataFrame":
    """Each row's id, subject, index time, outcome, follow-up in days and variables."""
    frame: pd.DataFrame = build_dataset(check(spec, data)).table().to_pandas()
    return frame


def extract_to(
    spec: SpecLike, out: str | os.PathLike[str], warn: Callable[[str], None] = lambda text: None
) -> int:
    """Write the same columns as CSV or Parquet, and count the rows."""
    check_destination(Path(out))
    spec = check(spec)
    spare_inputs(Path(out), *_values(spec.model_dump()))
    dataset = build_dataset(spec)
    for warning in dataset.warnings:
        warn(f"Warning: {warning}")
    return write_table(dataset.pieces(), Path(out))


def _values(tree: object) -> Iterator[object]:
    """All that a spec states, and so every file that it names."""
    if isinstance(tree, dict | list | tuple):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from _values(branch)
    else:
        yield os.path.expandvars(tree) if isinstance(tree, str) else tree
