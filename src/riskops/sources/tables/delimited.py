"""Reading CSV and its kin as text, whichever program wrote them. No row is ever lost."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from riskops.core.errors import DataError
from riskops.spec.data import FileOptions

WRITTEN = {b"riskops": b"delimited"}
"""The metadata of a block whose every cell is as one program wrote it."""

_HEAD_LINES = 100
_BLOCK_BYTES = 16 << 20
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_SPACED_HEADER = re.compile(r'"[^",;\t|]*"( "[^",;\t|]*")+\s*')
_NO_ROW = re.compile(r"[\s,;|\x1a]*|\(\d+ rows?( affected)?\)\s*|Completion time: .*")
_UNDERLINE = re.compile(r"[-+,;|\s]*--[-+,;|\s]*")
_NOT_TEXT = re.compile(r"NA|NaN|TRUE|FALSE|-?Inf|[-+\d\s.,:/eETZ]*")


class _Layout(NamedTuple):
    delimiter: str
    header: list[str]
    lines_above: int
    has_row_names: bool = False
    """R's `write.table` starts each row with its name, and gives that column no header."""


def quoting_advice(options: FileOptions) -> str:
    return f"If quotes are plain text in this file, set {options.naming('quoting')} to false."


def delimited_blocks(file: Path, options: FileOptions) -> Iterator[pa.Table]:
    with _text(file, options) as text:
        head = list(islice(text, _HEAD_LINES))
    if any("\0" in line for line in head):
        raise UnicodeError
    if not "".join(head).strip():
        raise DataError(f"{file} is empty.")
    layout = _layout(file, head, options)
    body = head[layout.lines_above + 1 :]
    na_is_missing = "NA" not in options.keep and _quotes_its_text(body, layout.delimiter)
    reader = pyarrow.csv.open_csv(
        pa.input_stream(str(file)),
        pyarrow.csv.ReadOptions(
            use_threads=False,
            skip_rows=layout.lines_above + layout.has_row_names,
            column_names=layout.header if layout.has_row_names else None,
            skip_rows_after_names=int(bool(body and _UNDERLINE.fullmatch(body[0]))),
            block_size=_BLOCK_BYTES,
            encoding=options.encoding,
        ),
        pyarrow.csv.ParseOptions(
            delimiter=layout.delimiter,
            quote_char=options.quoting is not False and '"',
            newlines_in_values=True,
            invalid_row_handler=lambda row: "skip" if _NO_ROW.fullmatch(row.text) else "error",
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(layout.header, pa.string()),
            null_values=["NA"],
            strings_can_be_null=na_is_missing,
            quoted_strings_can_be_null=False,
        ),
    )
    yield reader.schema.empty_table().replace_schema_metadata(WRITTEN)
    for batch in reader:
        if options.quoting is None and (start := _swallowing_cell(batch, layout.delimiter)):
            raise DataError(
                f"Cannot read {file}: a quote on {_line_of(start, file, options)} opens a cell "
                f"that takes in the rows below it. {quoting_advice(options)} If that is one "
                "cell, set it to true."
            )
        yield without_blank_rows(pa.table(batch)).replace_schema_metadata(WRITTEN)


def header_position(rows: Sequence[list[str]]) -> int | None:
    """The first row that is about as full as the fullest. Titles above it are shorter."""
    rows = rows[:_HEAD_LINES]
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    widths = Counter(len(row) for row, count in zip(rows, filled, strict=True) if count)
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    least = max(2, max(filled) // 2 + 1)
    return next((i for i, n in enumerate(filled) if n >= least and len(rows[i]) == usual > 1), None)


def without_blank_rows(table: pa.Table) -> pa.Table:
    """Nor copies of the header, which files that were joined end to end have."""
    blank = pa.repeat(table.num_columns > 1, table.num_rows)
    for name, column in zip(table.column_names, table.columns, strict=True):
        nothing = pa.array(["", name.strip(), f"\ufeff{name}"])
        blank = pc.and_(blank, pc.is_in(pc.utf8_trim_whitespace(column), nothing))
        if not pc.any(blank).as_py():
            return table
    return table.filter(pc.invert(blank))


def _text(file: Path, options: FileOptions) -> io.TextIOWrapper:
    encoding = "utf-8-sig" if options.encoding == "utf-8" else options.encoding
    return io.TextIOWrapper(pa.input_stream(str(file)), encoding, newline="")


def _layout(file: Path, head: list[str], options: FileOptions) -> _Layout:
    """DuckDB's sniffer is not used: it skips the rows above a ragged one without a word."""
    layouts = []
    for delimiter in " " if _SPACED_HEADER.fullmatch(head[0]) else ",;\t|":
        reader = (
            csv.reader(head, delimiter=delimiter, quoting=csv.QUOTE_NONE)
            if options.quoting is False
            else csv.reader(head, delimiter=delimiter)
        )
        rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
        position = header_position(rows)
        if position == 1 and len(rows[0]) == len(rows[1]) - 1 > 1 and _is_data(rows[1]):
            if not (head[0].startswith('"') and head[1].startswith('"')):
                raise DataError(
                    f"Cannot read {file}: its rows have one cell more than its header has names. "
                    "Name every column; in R, write it with `row.names = FALSE`."
                )
            return _Layout(delimiter, ["", *rows[0]], 0, has_row_names=True)
        if position is not None:
            layouts.append(_Layout(delimiter, rows[position], position and ends[position - 1]))
    one_column = _Layout(",", next(csv.reader(head)), 0)
    return min(layouts, key=lambda one: (one.lines_above, -len(one.header)), default=one_column)


def _is_data(row: list[str]) -> bool:
    return any(re.fullmatch(r"-?[\d.,]+", cell) for cell in row)


def _quotes_its_text(body: list[str], delimiter: str) -> bool:
    """Whether all text is in quotes, needed or not, as R has it. Then a bare NA is no text."""
    text = "".join(body)
    needless = (
        cell for cell in _QUOTED.findall(text) if not {delimiter, '"', "\n"} & {*cell[1:-1]}
    )
    bare = re.split(f"[{re.escape(delimiter)}\r\n]", _QUOTED.sub("", text).partition('"')[0])
    return any(needless) and all(map(_NOT_TEXT.fullmatch, bare))


def _swallowing_cell(batch: pa.RecordBatch, delimiter: str) -> str | None:
    """The start of a cell whose first two lines would each be a whole row, but for the quote."""
    # In prose, a space follows a comma.
    mark = re.compile(re.escape(delimiter) + ("(?! )" if delimiter in ",;" else ""))
    last = batch.num_columns - 1
    for place, column in enumerate(batch.columns):
        content = bytes(column.buffers()[2] or b"")
        if b"\n" not in content and b"\r" not in content:
            continue
        for cell in column.filter(pc.match_substring_regex(column, r"[\r\n]+[^\r\n]")).to_pylist():
            first, second, *rest = re.split(r"[\r\n]+", cell)
            counts = len(mark.findall(first)), len(mark.findall(second))
            if counts[0] >= last - place and counts[1] >= (last if rest else place):
                return f'"{first}'
    return None


def _line_of(start: str, file: Path, options: FileOptions) -> str:
    bare = start.replace('"', "")
    with _text(file, options) as text:
        for number, line in enumerate(text, 1):
            if line.count('"') % 2 and line.rstrip("\r\n").replace('"', "").endswith(bare):
                return f"line {number}"
    return "some line"
