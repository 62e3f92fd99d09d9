"""A table that is a folder of files, as Spark, Hive and BigQuery write one."""

import os
from pathlib import Path
from urllib.parse import unquote

from riskops.core.errors import DataError

_KEEPS_REMOVED_FILES = {
    "_delta_log": "a Delta table",
    ".hoodie": "a Hudi table",
    "metadata/*.metadata.json": "an Iceberg table",
}
_NOT_DATA = (".crc", ".md", ".json", ".yaml", ".yml", ".log")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def data_files(folder: Path) -> list[Path]:
    """The files at any depth that hold a table's rows, in order, without markers and checksums.

    Raises DataError for a folder whose files are not simply its rows.
    """
    files: list[Path] = []
    for place, folders, names in os.walk(folder, onerror=_unreadable, followlinks=True):
        _refuse_unless_plain(Path(place))
        folders[:] = [name for name in folders if "=" in name or not name.startswith(("_", "."))]
        files += [
            Path(place, name)
            for name in names
            if not (name.startswith(("_", ".", "~$")) or name.lower().endswith(_NOT_DATA))
        ]
    return sorted(file for file in files if file.stat().st_size)


def partition_values(file: Path, folder: Path) -> dict[str, str | None]:
    """The columns that a file leaves out because its path has them, as `year=2020/` does."""
    pairs = (part.split("=", 1) for part in file.relative_to(folder).parts[:-1] if "=" in part)
    return {unquote(key): None if value == _NO_VALUE else unquote(value) for key, value in pairs}


def _refuse_unless_plain(folder: Path) -> None:
    for sign, kind in _KEEPS_REMOVED_FILES.items():
        if any(folder.glob(sign)):
            raise DataError(
                f"{folder} is {kind}, whose files also hold rows that were removed. "
                "Export its current rows as plain Parquet."
            )
    if (folder / "_temporary").is_dir() and not (folder / "_SUCCESS").exists():
        raise DataError(f"{folder} has `_temporary` and no `_SUCCESS`: its export did not finish.")


def _unreadable(error: OSError) -> None:
    raise DataError(f"Cannot read {error.filename}: {error.strerror}.")
