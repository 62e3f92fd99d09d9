"""A folder of CSV or Parquet files, read as a database."""

import csv
from pathlib import Path

import pyarrow as pa

from riskops.core.errors import DataError
from riskops.core.sql import literal
from riskops.sources.engines.database import Columns, SourceDatabase
from riskops.sources.engines.workspace import Workspace

_ENDINGS = (".parquet", ".csv", ".csv.gz", ".tsv", ".tsv.gz")


class Folder(SourceDatabase):
    """A table is a file, or a folder of files, named after it."""

    def __init__(self, db: Workspace, root: Path) -> None:
        super().__init__(db)
        self._root = root
        self._found: dict[str, tuple[str, Columns] | None] = {}

    def find(self, table: str) -> tuple[str, Columns] | None:
        if table not in self._found:
            self._found[table] = self._open(table)
        return self._found[table]

    def _open(self, table: str) -> tuple[str, Columns] | None:
        named = [
            p
            for p in self._root.iterdir()
            if p.name.lower() in (table + e for e in ("", *_ENDINGS))
        ]
        if len(named) > 1:
            raise DataError(
                f"{self._root} holds both {named[0].name} and {named[1].name}. Keep one."
            )
        paths = sorted(named[0].rglob("*")) if named and named[0].is_dir() else named
        files = [p for p in paths if p.name.lower().endswith(_ENDINGS) and p.is_file()]
        if blank := next((file for file in files if not file.stat().st_size), None):
            raise DataError(
                f"{blank} has no content, not even a header. Export it again, or remove it if "
                "it is meant to be empty."
            )
        if not files:
            return None
        listed = ", ".join(literal(str(file)) for file in files)
        relation = f"read_parquet([{listed}], union_by_name = true)"
        if files[0].suffix.lower() != ".parquet":
            relation = f"read_csv([{listed}], {_csv_options(files, table)})"
        types = self.db.types(relation)
        return relation, {name.strip().lower(): (name, kind) for name, kind in types.items()}


def _csv_options(files: list[Path], table: str) -> str:
    """Nothing is sniffed. The vocabulary's own downloads are tab-separated and have no quotes."""
    lines = set()
    for file in files:
        with pa.input_stream(str(file)) as stream:
            lines.add(stream.read(1 << 16).splitlines()[0].decode("utf-8-sig", "replace"))
    line, *others = lines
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
