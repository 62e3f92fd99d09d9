"""Reading CSV, TSV, Parquet, workbooks and data frames into Arrow, with no guess at types."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from riskops.core.errors import DataError, did_you_mean
from riskops.spec.data import FileOptions

if TYPE_CHECKING:
    import pandas as pd

_HEAD_LINES = 100
_BLOCK_BYTES = 16 << 20
_BLOCK_ROWS = 100_000


def file_blocks(file: Path, options: FileOptions) -> Iterator[pa.Table]:
    if not file.is_file():
        near = [path.name for path in file.parent.glob("*")]
        problem = "is a folder, not a table" if file.is_dir() else "does not exist"
        raise DataError(
            f"{file} {problem}.{'' if file.is_dir() else did_you_mean(file.name, near)}"
        )
    read = _READERS.get(file.suffix.lower(), _delimited)
    try:
        yield from read(file, options)
    except (UnicodeError, csv.Error, pa.ArrowInvalid, OSError) as error:
        raise DataError(f"Cannot read {file}: {_reason(error, options)}") from None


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
        return f"{line} has {ragged[3]} cells, and the header has {ragged[2]}. Check its quotes."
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
    header, *body = rows[_header_position(rows[:_HEAD_LINES]) or 0 :]
    columns = [pa.array([row[i] for row in body], pa.string()) for i in range(len(header))]
    yield _without_blank_rows(pa.table(columns, names=header))


def _delimited(file: Path, options: FileOptions) -> Iterator[pa.Table]:
    encoding = "utf-8-sig" if options.encoding == "utf-8" else options.encoding
    with io.TextIOWrapper(pa.input_stream(str(file)), encoding, newline="") as text:
        head = list(islice(text, _HEAD_LINES))
    if any("\0" in line for line in head):
        raise UnicodeError
    if not "".join(head).strip():
        raise DataError(f"{file} is empty.")
    delimiter, header, lines_above = _layout(head)
    reader = pyarrow.csv.open_csv(
        pa.input_stream(str(file)),
        pyarrow.csv.ReadOptions(
            use_threads=False,
            skip_rows=lines_above,
            block_size=_BLOCK_BYTES,
            encoding=options.encoding,
        ),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            invalid_row_handler=lambda row: "error" if row.text.strip(" \t,;|") else "skip",
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(header, pa.string())),
    )
    yield reader.schema.empty_table()
    for batch in reader:
        yield _without_blank_rows(pa.table(batch))


def _layout(head: list[str]) -> tuple[str, list[str], int]:
    """The delimiter, the header and the number of lines above it.

    DuckDB's sniffer is not used, because it skips the rows above a ragged one without a word.
    """
    layouts = []
    for delimiter in ",;\t|":
        reader = csv.reader(head, delimiter=delimiter)
        rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
        position = _header_position(rows)
        if position is not None:
            layouts.append((delimiter, rows[position], ends[position - 1] if position else 0))
    one_column = (",", next(csv.reader(head)), 0)
    return min(layouts, key=lambda layout: (layout[2], -len(layout[1])), default=one_column)


def _header_position(rows: Sequence[list[str]]) -> int | None:
    """The first row that is about as full as the fullest. Titles above it are shorter."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    widths = Counter(len(row) for row, count in zip(rows, filled, strict=True) if count)
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    least = max(2, max(filled) // 2 + 1)
    return next((i for i, n in enumerate(filled) if n >= least and len(rows[i]) == usual > 1), None)


def _without_blank_rows(table: pa.Table) -> pa.Table:
    blank = pa.repeat(table.num_columns > 1, table.num_rows)
    for column in table.columns:
        blank = pc.and_(blank, pc.equal(pc.utf8_trim_whitespace(column), ""))
        if not pc.any(blank).as_py():
            return table
    return table.filter(pc.invert(blank))


_READERS = {".parquet": _parquet, ".pq": _parquet, ".xlsx": _workbook, ".xls": _workbook}
