"""Writing tables as CSV or Parquet, whole or not at all."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from riskops.core.errors import RiskopsError
from riskops.core.files import replacing
from riskops.sources.tables.formats import is_text

_FORMULA = r"^([=@\t\r]|[-+].*[^\d.eE+-]|[-+].*[\d.][-+])"


def check_destination(file: Path) -> None:
    if not file.name.lower().endswith((".csv", ".csv.gz", ".parquet")):
        raise RiskopsError(f"Cannot write {file}: name a .csv, .csv.gz or .parquet file.")


def write_table(pieces: Iterable[pa.Table], file: Path) -> int:
    """Write pieces that share a schema to an owner-only file, and count the rows."""
    check_destination(file)
    is_parquet = file.suffix.lower() == ".parquet"
    tables = iter(pieces) if is_parquet else map(_escape_formulas, pieces)
    writer = pyarrow.parquet.ParquetWriter if is_parquet else pyarrow.csv.CSVWriter
    rows = 0
    with replacing(file) as draft, pa.output_stream(str(draft)) as stream:
        first = next(tables)
        with writer(stream, first.schema) as output:
            for table in chain([first], tables):
                output.write_table(table)
                rows += table.num_rows
    return rows


def _escape_formulas(table: pa.Table) -> pa.Table:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""

    def escape(cells: pa.Array) -> pa.Array:
        if not is_text(cells.type):
            return cells
        cells = cells.cast(pa.string())
        if not pc.any(pc.match_substring_regex(cells.unique(), _FORMULA)).as_py():
            return cells
        return pc.replace_substring_regex(cells, _FORMULA, r"'\1", max_replacements=1)

    headers = escape(pa.array(table.column_names, pa.string())).to_pylist()
    return pa.table([escape(column) for column in table.columns], names=headers)
