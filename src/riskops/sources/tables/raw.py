"""A table as its source holds it, before any cell is interpreted."""

import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import pyarrow as pa

from riskops.core.errors import DataError, did_you_mean
from riskops.core.masking import show_count
from riskops.core.names import name_key
from riskops.sources.tables.cells import decimal_marks
from riskops.sources.tables.delimited import WRITTEN
from riskops.sources.tables.formats import file_blocks, frame_block
from riskops.spec.data import FileOptions

if TYPE_CHECKING:
    import pandas as pd

_LOG = logging.getLogger(__name__)

Tabular: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"


@dataclass(frozen=True)
class FileHabits:
    """What the start of a text file shows about how all of it is written."""

    head: pa.Table

    @cached_property
    def decimal_marks(self) -> set[str]:
        return set().union(*(decimal_marks(column.unique()) for column in self.head.columns))


@dataclass(frozen=True)
class RawTable:
    """Cells are text, or whatever types a Parquet file or a data frame gave them."""

    cells: pa.Table
    origin: str
    first_row: int = 1
    """The number of the first row, counting data rows of the whole source from 1."""
    repeated: frozenset[str] = frozenset()
    """Headers that stand over two different columns. Only reading one is an error."""
    habits: FileHabits | None = None

    def find(self, name: str) -> str | None:
        """The header that a name refers to, letter case and spaces aside."""
        return self._headers.get(name_key(name))

    @cached_property
    def _headers(self) -> dict[str, str]:
        return {name_key(header): header for header in reversed(self.cells.column_names)}

    @cached_property
    def _encoded(self) -> dict[str, pa.DictionaryArray]:
        return {}

    def encoded(self, name: str) -> pa.DictionaryArray:
        """A column as its distinct cells and each row's place among them, worked out once."""
        if name not in self._encoded:
            cells = self.column(name)
            if pa.types.is_dictionary(cells.type):
                cells = cells.dictionary_decode()
            if pa.types.is_nested(cells.type):
                raise DataError(
                    f"{self.origin}: `{name}` holds lists or records, not single values."
                )
            self._encoded[name] = cells.dictionary_encode()
        return self._encoded[name]

    def column(self, name: str) -> pa.Array:
        header = self.find(name)
        if header is None:
            raise DataError(self.no_column(name))
        if header in self.repeated:
            raise DataError(f"{self.origin} has two columns named `{header}`. Rename one.")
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
    first_row, habits = 1, None
    for block in blocks:
        if habits is None and block.num_rows and block.schema.metadata == WRITTEN:
            habits = FileHabits(block)
        cells, repeated = _with_clean_header(block)
        yield RawTable(cells, origin, first_row, repeated, habits)
        first_row += block.num_rows
    _LOG.debug("Read %s rows of %s", show_count(first_row - 1), origin)


def read_table(source: Tabular, options: FileOptions) -> RawTable:
    pieces = list(read_pieces(source, options))
    try:
        cells = pa.concat_tables((piece.cells for piece in pieces), promote_options="permissive")
    except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
        raise DataError(f"The files of {pieces[0].origin} do not agree: {error}.") from None
    repeated = frozenset().union(*(piece.repeated for piece in pieces))
    return replace(pieces[-1], cells=cells, first_row=1, repeated=repeated)


def _with_clean_header(block: pa.Table) -> tuple[pa.Table, frozenset[str]]:
    """Without unnamed columns, such as R's and pandas's row numbers, and with each name once."""
    headers = [header.strip() for header in block.column_names]
    firsts: dict[str, int] = {}
    repeated = set()
    for i, header in enumerate(headers):
        first = firsts.setdefault(name_key(header), i) if header else i
        if first != i and not block.column(first).equals(block.column(i)):
            repeated.add(headers[first])
    kept = list(firsts.values())
    return block.select(kept).rename_columns([headers[i] for i in kept]), frozenset(repeated)
