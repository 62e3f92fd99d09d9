"""Checking that a table's files are all there, and alike."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

import pyarrow.parquet

from riskops.core.errors import DataError

_NUMBERED = re.compile(r"([^\d]*)(\d+)((?:-of-\d+)?\D*)")


def require_no_gap(files: Sequence[Path]) -> None:
    """Of files that are numbered from the start. Spark's, which may skip, have a UUID too."""
    series: dict[tuple[Path, str, str], set[int]] = defaultdict(set)
    for folder in {file.parent for file in files}:
        starts = {m[1] for file in files if (m := _NUMBERED.fullmatch(file.name))}
        for file in folder.iterdir():  # One of no bytes is there, though it is not read.
            if (found := _NUMBERED.fullmatch(file.name)) and found[1] in starts:
                series[folder, found[1], found[3]].add(int(found[2]))
    for (folder, start, end), numbers in series.items():
        first, last = min(numbers), max(numbers)
        total = re.match(r"-of-(\d+)", end)
        last = max(last, first + int(total[1]) - 1) if total else last
        if first <= 2 and len(numbers) <= last - first < 2 * len(numbers):
            lacking = min(set(range(first, last + 1)) - numbers)
            raise DataError(
                f"In {folder}, number {lacking} of the files `{start}#{end}` is missing. Export it "
                "again; if there is none, number the files without a gap."
            )


def require_alike(files: Sequence[Path], required: Collection[str] = ()) -> None:
    """Of Parquet files. One may lack an optional column, but not have another in its place."""
    if len(files) < 2:
        return
    try:
        kinds = {frozenset(map(str.lower, pyarrow.parquet.read_schema(f).names)): f for f in files}
    except (OSError, pyarrow.ArrowException):
        raise DataError(f"A Parquet file in {files[0].parent} is cut short or damaged.") from None
    for columns, file in kinds.items():
        for others, other in kinds.items():
            lacking = others - columns
            if lacking.intersection(required) or (lacking and columns - others):
                raise DataError(
                    f"{file} has no column `{min(lacking)}`, which {other.name} has. "
                    "Export all of a table's files with the same columns."
                )
