"""JSON values as typed columns. Columns that are read alike share one pass."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import Any

import pyarrow as pa

from riskops.core.errors import DataError
from riskops.sources.tables.cells import DOUBTFUL_WORDS, NULL_WORDS
from riskops.sources.tables.columns import ARROW_TYPES, INVISIBLE, Column, ColumnKind, read_settled
from riskops.sources.tables.formats import cell_text
from riskops.sources.tables.raw import RawTable
from riskops.spec.data import FileOptions

_EXACT = 2**53
_MAX_REMEMBERED = 20_000


class CellReader:
    """A value means the same whatever is sent with it."""

    def __init__(self, columns: Sequence[Column], options: FileOptions) -> None:
        self._options = options
        self._groups: dict[object, list[Column]] = defaultdict(list)
        for c in columns:
            self._groups["text" if c.kind == "text" else (c.kind, c.bounded, c.decimal)].append(c)
        self._readings: dict[str, dict[str | None, str | None]] = defaultdict(lambda: {None: None})
        self._special = {"", *NULL_WORDS, *DOUBTFUL_WORDS, *options.missing}
        self.columns = list(chain.from_iterable(self._groups.values()))
        self._spelt = [i for i, column in enumerate(self.columns) if column.spelt]
        self._schema = pa.schema((c.name, ARROW_TYPES[c.kind]) for c in self.columns)
        self._numbers_mean_missing = any(
            any(map(str.isdigit, word)) or word in ("true", "false") for word in options.missing
        )

    def table(self, rows: Sequence[Sequence[Any]]) -> pa.Table:
        """Each row holds a value for each of `columns`."""
        size, by_column = len(rows), list(zip(*rows, strict=True))
        for i in self._spelt:
            if any(type(cell) in (int, float) for cell in by_column[i]):
                raise self.columns[i].lost_spelling()
        arrays: list[pa.Array] = []
        for columns in self._groups.values():
            cells = by_column[len(arrays) : len(arrays) + len(columns)]
            try:
                if columns[0].kind == "text":
                    texts = chain.from_iterable(map(self._texts, columns, cells))
                    whole = pa.array(list(texts), pa.string())
                else:
                    whole = self._read(columns[0], list(chain.from_iterable(cells)))
            except DataError:
                for column, own in zip(columns, cells, strict=True):
                    self._read(column, own)  # Raises with the right field and row.
                raise
            arrays += [whole.slice(start, size) for start in range(0, len(whole), size)]
        return pa.Table.from_batches([pa.RecordBatch.from_arrays(arrays, schema=self._schema)])

    def _texts(self, column: Column, cells: Sequence[Any]) -> list[str | None]:
        """Each spelling goes through the table reader once, and an ordinary id need not."""
        texts = [_text(column, cell) for cell in cells]
        is_as_typed = column.levels is None and not self._numbers_mean_missing
        if is_as_typed and all(
            t is None or (t == t.strip(INVISIBLE).strip() and t not in self._special) for t in texts
        ):
            return texts
        known = self._readings[column.name]
        if new := list(set(texts).difference(known)):
            read = self._as_a_source_would(column, pa.array(new, pa.string())).to_pylist()
            known = known | dict(zip(new, read, strict=True))
            if column.levels is not None and len(known) <= _MAX_REMEMBERED:
                self._readings[column.name] = known
        return [known[text] for text in texts]

    def _read(self, column: Column, cells: Sequence[Any]) -> pa.Array:
        if column.kind in ("text", "time"):
            return self._from_text(column, [_text(column, cell) for cell in cells])
        try:
            return self._from_native(column, cells)
        except (pa.ArrowException, OverflowError):
            own = (bool,) if column.kind == "boolean" else (bool, int, float)
        convert = bool if column.kind == "boolean" else float
        native = [convert(cell) if isinstance(cell, own) else None for cell in cells]
        texts = [None if isinstance(cell, own) else _text(column, cell) for cell in cells]
        return self._from_native(column, native).fill_null(self._from_text(column, texts))

    def _from_native(self, column: Column, cells: Sequence[Any]) -> pa.Array:
        array = pa.array(cells, ARROW_TYPES[column.kind], from_pandas=False)
        return self._as_a_source_would(column, array) if self._numbers_mean_missing else array

    def _from_text(self, column: Column, texts: list[str | None]) -> pa.Array:
        alone = {
            text: i
            for i, text in enumerate(texts if column.kind in ("number", "time") else ())
            if text and _depends_on_other_cells(column.kind, text)
        }
        if not alone:
            return self._as_a_source_would(column, pa.array(texts, pa.string()))
        rest = pa.array([None if text in alone else text for text in texts], pa.string())
        parts = [self._as_a_source_would(column, rest)]
        parts += [self._as_a_source_would(column, pa.array([text]), i) for text, i in alone.items()]
        places = {text: len(texts) + n for n, text in enumerate(alone)}
        return pa.concat_arrays(parts).take([places.get(t or "", i) for i, t in enumerate(texts)])

    def _as_a_source_would(self, column: Column, cells: pa.Array, position: int = 0) -> pa.Array:
        raw = RawTable(pa.Table.from_arrays([cells], [column.name]), "The request", position + 1)
        return read_settled(raw, column, self._options)


def _depends_on_other_cells(kind: ColumnKind, text: str) -> bool:
    """A file's decimal mark and order of day and month are told from the whole column."""
    return "," in text if kind == "number" else not (text[:4].isdigit() and text[4:5] == "-")


def _text(column: Column, cell: Any) -> str | None:
    return cell if cell is None or type(cell) is str else field_text(column.name, cell)


def field_text(name: str, value: Any) -> str:
    if isinstance(value, list | dict):
        raise DataError(f"`{name}` must be a single value.")
    if isinstance(value, float) and abs(value) >= _EXACT:
        raise DataError(f"`{name}` has too many digits for a JSON number. Send it as text.")
    return cell_text(value)
