"""A folder of CSV or Parquet files, read as a database."""

import csv
import re
from pathlib import Path

import pyarrow as pa

from riskops.core.errors import DataError
from riskops.core.sql import literal
from riskops.sources.engines.database import Columns, SourceDatabase
from riskops.sources.engines.workspace import Workspace
from riskops.sources.shards import require_alike, require_no_gap
from riskops.sources.tables.folders import data_files

_ENDINGS = (".parquet", ".csv", ".csv.gz", ".tsv", ".tsv.gz")
_NUMBERING = re.compile(r"(?:[-_. ]*(?:part|shard|chunk|batch|of|q)?[-_. ]?\d+)*+")
_UNREADABLE = re.compile(r"(\.\w+)*\.(zip|bz2|xz|zst|7z|xlsx?|sas7bdat|dta|sav|avro|orc|jsonl?)")


class Folder(SourceDatabase):
    """A table is a file, numbered files or a folder of files, named after it."""

    def __init__(self, db: Workspace, root: Path) -> None:
        super().__init__(db)
        self._root = root
        self._found: dict[str, tuple[str, Columns] | None] = {}

    def find(self, table: str) -> tuple[str, Columns] | None:
        if table not in self._found:
            self._found[table] = self._open(table)
        return self._found[table]

    def _open(self, table: str) -> tuple[str, Columns] | None:
        suffixes = {
            path: found[1]
            for path in sorted(self._root.iterdir())
            if (found := re.fullmatch(rf"{table}([\W_].*|\d.*|)", path.name.lower()))
        }
        named = [path for path, suffix in suffixes.items() if _is_part(path, suffix)]
        whole = [path for path in named if not re.search(r"\d", suffixes[path])]
        if len(whole) > 1:
            raise DataError(
                f"{self._root} holds both {whole[0].name} and {whole[1].name}. Keep one."
            )
        if not named and (other := [p for p, s in suffixes.items() if _UNREADABLE.fullmatch(s)]):
            raise DataError(f"{other[0]} is neither CSV nor Parquet. Unpack or export it as one.")
        files = [file for path in named for file in (data_files(path) if path.is_dir() else [path])]
        found_table = self._read(files, table)
        for path in sorted(suffixes.keys() - named):
            if path.name.lower().endswith(_ENDINGS) and _has_rows_of(table, self._header(path)):
                raise DataError(
                    f"{path} has the columns of `{table}`, but its name does not say whether it is "
                    f"part of it. Number it, as in {table}_2, or move it out of the folder."
                )
        return found_table

    def _header(self, file: Path) -> set[str]:
        if file.suffix.lower() == ".parquet":
            return set(map(str.lower, self.db.types(f"read_parquet({literal(str(file))})")))
        return set(re.findall(r"\w+", _first_line(file).lower()))

    def _read(self, files: list[Path], table: str) -> tuple[str, Columns] | None:
        if not files:
            return None
        if blank := next((file for file in files if not file.stat().st_size), None):
            raise DataError(
                f"{blank} has no content, not even a header. Export it again, or remove it if "
                "it is meant to be empty."
            )
        is_parquet = {file: _is_parquet(file) for file in files}
        if len(set(is_parquet.values())) > 1:
            raise DataError(
                f"In {self._root}, `{table}` is partly Parquet and partly not. Use one."
            )
        require_no_gap(files)
        if is_parquet[files[0]]:
            require_alike(files, ("person_id", f"{table.split('_')[0]}_concept_id"))
        listed = ", ".join(literal(str(file)) for file in files)
        relation = f"read_parquet([{listed}], union_by_name = true)"
        if not is_parquet[files[0]]:
            relation = f"read_csv([{listed}], {_csv_options(files, table)})"
        types = self.db.types(relation)
        return relation, {name.strip().lower(): (name, kind) for name, kind in types.items()}


def _is_part(path: Path, suffix: str) -> bool:
    """Whether what follows a table's name in a file's name is only a number and an ending."""
    bare = re.sub(r"\.(parquet|snappy|zstd|csv|tsv|txt|gz)\b", "", suffix)
    return bool(_NUMBERING.fullmatch(bare)) and (bare != suffix or path.is_dir() or bool(bare))


def _has_rows_of(table: str, header: set[str]) -> bool:
    """Tables such as `measurement_ext` have the table's id, but not its patients."""
    own = {f"{table}_id", f"{table.split('_')[0]}_concept_id", f"{table}_date", "year_of_birth"}
    needed = 1 if table == "death" else 2  # It has no id or concept of its own.
    is_dated = any(name.endswith(("_date", "_datetime", "_of_birth")) for name in header)
    return "person_id" in header and is_dated and len(own & header) >= needed


def _is_parquet(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(4) == b"PAR1"


def _first_line(file: Path) -> str:
    with pa.input_stream(str(file)) as stream:
        lines: list[bytes] = stream.read(1 << 16).splitlines()
    return lines[0].decode("utf-8-sig", "replace") if lines else ""


def _csv_options(files: list[Path], table: str) -> str:
    """Nothing is sniffed. The vocabulary's own downloads are tab-separated and have no quotes."""
    line, *others = set(map(_first_line, files))
    if others or "\0" in line or not line.strip():
        raise DataError(f"{files[0]}: a table's files must be UTF-8 text with one header, on top.")
    delimiter = max(",\t;|", key=line.count)
    header = next(csv.reader([line], delimiter=delimiter))
    names = [name.strip().lower() for name in header if name.strip()]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise DataError(f"{files[0]} has two columns named `{twice}`. Keep one.")
    columns = ", ".join(f"{literal(name or f'#{i}')}: 'VARCHAR'" for i, name in enumerate(header))
    quote = "" if delimiter == "\t" and table.startswith("concept") and '"' not in line else '"'
    return (
        f"auto_detect = false, header = true, delim = {literal(delimiter)}, quote = '{quote}', "
        f"escape = '{quote}', nullstr = ['', 'NA', 'NULL', '\\N'], columns = {{{columns}}}"
    )
