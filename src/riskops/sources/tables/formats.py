"""Reading files, folders and data frames into Arrow, with no guess at types."""

import csv
import re
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet

from riskops.core.errors import DataError, did_you_mean
from riskops.sources.tables.delimited import (
    delimited_blocks,
    header_position,
    quoting_advice,
    without_blank_rows,
)
from riskops.sources.tables.folders import data_files, partition_values
from riskops.spec.data import FileOptions

if TYPE_CHECKING:
    import pandas as pd

_BLOCK_ROWS = 100_000


def file_blocks(file: Path, options: FileOptions) -> Iterator[pa.Table]:
    if file.is_dir():
        yield from _folder(file, options)
        return
    if not file.is_file():
        near = [path.name for path in file.parent.glob("*")]
        raise DataError(f"{file} does not exist.{did_you_mean(file.name, near)}")
    read = _READERS.get(file.suffix.lower(), delimited_blocks)
    try:
        yield from read(file, options)
    except (UnicodeError, csv.Error, pa.ArrowInvalid, OSError) as error:
        raise DataError(f"Cannot read {file}: {_reason(error, options)}") from None


def _folder(folder: Path, options: FileOptions) -> Iterator[pa.Table]:
    files, names = data_files(folder), None
    if not files:
        raise DataError(f"{folder} holds no data files.")
    for file in files:
        for block in file_blocks(file, options):
            for key, value in partition_values(file, folder).items():
                if key not in block.column_names:
                    block = block.append_column(key, pa.array([value] * len(block), pa.string()))
            names = names or block.column_names
            if sorted(block.column_names) != sorted(names):
                raise DataError(
                    f"{folder} is not one table: {file.name} has other columns than "
                    f"{files[0].name}. Name one file, or export the parts with their headers."
                )
            yield block if block.column_names == names else block.select(names)


def frame_block(frame: "pd.DataFrame") -> pa.Table:
    if not hasattr(frame, "columns"):
        raise DataError(f"Expected a file or a pandas DataFrame, not {type(frame).__name__}.")
    columns = [
        pa.array(series.map(cell_text, na_action="ignore"), pa.string(), from_pandas=True)
        if series.dtype == object
        else pa.array(series, from_pandas=True)
        for _, series in frame.items()
    ]
    return pa.table(columns, names=[str(name) for name in frame.columns])


def is_text(kind: pa.DataType) -> bool:
    """Parquet files and data frames hold text in several forms."""
    if pa.types.is_dictionary(kind):
        return is_text(kind.value_type)
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def cell_text(value: Any) -> str:
    """A spreadsheet's or a program's value as a CSV file would hold it."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return value.isoformat() if isinstance(value, date) else str(value)


def _reason(error: Exception, options: FileOptions) -> str:
    message = str(error)
    if isinstance(error, UnicodeError) or "UTF8" in message:
        return (
            f"it is not {options.encoding} text. Save it as UTF-8, or set "
            f"{options.naming('encoding')} (Windows programs write cp1252 or utf-16)."
        )
    # Arrow's message goes on to quote the row, which is a patient's.
    if ragged := re.search(r"(?:Row #(\d+): )?Expected (\d+) columns, got (\d+)", message):
        line = f"line {ragged[1]}" if ragged[1] else "a line"
        cells = f"{line} has {ragged[3]} cells, and the header has {ragged[2]}."
        return f"{cells} Check its delimiters and quotes. {quoting_advice(options)}"
    if "straddl" in message:
        return f"a quote is never closed. {quoting_advice(options)}"
    return f"{getattr(error, 'strerror', None) or message.splitlines()[0].rstrip('.')}."


def _parquet(file: Path, options: FileOptions) -> Iterator[pa.Table]:
    with pyarrow.parquet.ParquetFile(file) as parquet:
        if not parquet.metadata.num_rows:
            yield parquet.read()
        for batch in parquet.iter_batches(_BLOCK_ROWS):
            yield pa.table(batch)


def _workbook(file: Path, options: FileOptions) -> Iterator[pa.Table]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_path(str(file))
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        }
    except CalamineError as error:
        raise DataError(f"Cannot read {file} as a workbook: {error}.") from None
    filled = [name for name, sheet in sheets.items() if sheet.height]
    chosen = options.sheet or (filled[0] if len(filled) == 1 else None)
    if chosen not in filled:
        setting = options.naming("sheet")
        raise DataError(f"{file} has these filled sheets: {filled}. Name one in {setting}.")

    def text(cell: Any) -> str:
        """A number is written with the mark that the sheet's text is said to use."""
        written = cell_text(cell)
        return written.replace(".", options.decimal or ".") if type(cell) is float else written

    rows = [list(map(text, row)) for row in sheets[chosen].to_python()]
    header, *body = rows[header_position(rows) or 0 :]
    columns = [pa.array([row[i] for row in body], pa.string()) for i in range(len(header))]
    yield without_blank_rows(pa.table(columns, names=header))


def _statistical(file: Path, options: FileOptions) -> Iterator[pa.Table]:
    """Coded values stay codes, and every kind of missing value is missing."""
    import pyreadstat

    read = getattr(pyreadstat, _STATISTICAL[file.suffix.lower()])
    try:
        frame, _ = read(
            str(file), encoding=None if options.encoding == "utf-8" else options.encoding
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise DataError(f"Cannot read {file}: {error}.") from None
    yield frame_block(frame)


_STATISTICAL = {
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".dta": "read_dta",
}
_READERS = {".parquet": _parquet, ".pq": _parquet, ".xlsx": _workbook, ".xls": _workbook}
_READERS |= dict.fromkeys(_STATISTICAL, _statistical)
