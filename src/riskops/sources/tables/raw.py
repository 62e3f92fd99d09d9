"""A table as its source holds it, before any cell is interpreted."""

import logging
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import pyarrow as pa

from riskops.core.errors import DataError, did_you_mean
from riskops.core.masking import show_count
from riskops.core.names import name_key
from riskops.sources.tables.formats import file_blocks, frame_block
from riskops.spec.data import FileOptions

if TYPE_CHECKING:
    import pandas as pd

_LOG = logging.getLogger(__name__)

Tabular: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"


@dataclass(frozen=True)
class RawTable:
    """Cells are text, or whatever types a Parquet file or a data frame gave them."""

    cells: pa.Table
    origin: str
    first_row: int = 1
    """The number of the first row, counting data rows of the whole source from 1."""

    def find(self, name: str) -> str | None:
        """The header that a name refers to, letter case and spaces aside."""
        key = name_key(name)
        return next((header for header in self.cells.column_names if name_key(header) == key), None)

    def column(self, name: str) -> pa.Array:
        header = self.find(name)
        if header is None:
            raise DataError(self.no_column(name))
        return self.cells[header].combine_chunks()

    def no_column(self, name: str) -> str:
        return f"{self.origin} has no column `{name}`.{did_you_mean(name, self.cells.column_names)}"

    def place(self, name: str, position: int) -> str:
        return f"{self.origin}, row {self.first_row + position}, `{name}`"


def read_pieces(source: Tabular, options: FileOptions) -> Iterator[RawTable]:
    """The table in pieces small enough for memory, in order. There is always at least one."""
    if isinstance(source, str | os.PathLike):
        origin, blocks = str(source), file_blocks(Path(source), options)
    else:
        origin, blocks = "The data frame", iter([frame_block(source)])
    first_row = 1
    for block in blocks:
        yield RawTable(_with_clean_header(block, origin), origin, first_row)
        first_row += block.num_rows
    _LOG.debug("Read %s rows of %s", show_count(first_row - 1), origin)


def read_table(source: Tabular, options: FileOptions) -> RawTable:
    pieces = list(read_pieces(source, options))
    return replace(pieces[0], cells=pa.concat_tables(piece.cells for piece in pieces))


def _with_clean_header(block: pa.Table, origin: str) -> pa.Table:
    """Drop unnamed columns, such as R's and pandas's row numbers, and refuse repeated names."""
    named = [i for i, header in enumerate(block.column_names) if header.strip()]
    headers = [block.column_names[i].strip() for i in named]
    counts = Counter(map(name_key, headers))
    if repeated := [header for header in headers if counts[name_key(header)] > 1]:
        raise DataError(f"{origin} has two columns named `{repeated[0]}`. Rename one.")
    return block.select(named).rename_columns(headers)
