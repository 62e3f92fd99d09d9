"""The DuckDB database in which events are worked on.

Every relation gets a name of its own and never changes, so no stage can disturb another's query.
"""

import logging
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from typing import Any

import duckdb
import pyarrow as pa

from riskops.core.errors import DataError, SourceError
from riskops.core.masking import show_shape
from riskops.core.prepared import planner
from riskops.core.settings import Settings
from riskops.core.sql import cause, connect

_LOG = logging.getLogger(__name__)

_BATCH_ROWS = 250_000
_MEMORY = "2GB"
"""Past this, DuckDB spills to the private store."""


class Workspace:
    """A DuckDB connection whose errors quote no patient's value."""

    _fault: type[DataError] = SourceError

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection
        self._numbers = count()
        self.queries: list[str] = []
        self.origin = "the records"

    def run(self, sql: str) -> list[tuple[Any, ...]]:
        with self._guard(sql):
            return self._connection.execute(sql).fetchall()

    def table(self, sql: str) -> pa.Table:
        with self._guard(sql):
            return self._connection.sql(sql).to_arrow_table()

    def batches(self, sql: str) -> Iterator[pa.RecordBatch]:
        with self._guard(sql):
            yield from self._connection.sql(sql).to_arrow_reader(_BATCH_ROWS)

    def types(self, relation: str) -> dict[str, str]:
        with self._guard():
            found = self._connection.sql(f"FROM {relation}")
            return dict(zip(found.columns, map(str, found.types), strict=True))

    def register(self, label: str, rows: "pa.Table | pa.RecordBatchReader") -> str:
        """The name of a new relation over Arrow rows. A reader can be read only once."""
        name = self._new_name(label)
        with self._guard():
            self._connection.register(name, rows)
        return name

    @contextmanager
    def borrowed(self, rows: "pa.Table | pa.RecordBatchReader") -> Iterator[str]:
        """Like `register`, for rows that should not be held once the block ends."""
        name = self.register("borrowed", rows)
        yield name
        self._connection.unregister(name)

    def materialize(self, label: str, sql: str) -> str:
        """The name of a new table that holds a query's result."""
        name = self._new_name(label)
        self.run(f"CREATE TEMP TABLE {name} AS {sql}")
        _LOG.debug("Built %s from %s", name, self.origin)
        return name

    def load(self, label: str, pieces: "Iterable[pa.Table | pa.RecordBatchReader]") -> str:
        """The name of a new table that holds one or more pieces, end to end."""
        name = ""
        for piece in pieces:
            with self.borrowed(piece) as rows:
                if name:
                    self.run(f"INSERT INTO {name} FROM {rows}")
                else:
                    name = self.materialize(label, f"FROM {rows}")
        return name

    def _new_name(self, label: str) -> str:
        return f"{label}_{next(self._numbers)}"

    @contextmanager
    def _guard(self, sql: str = "") -> Iterator[None]:
        self.queries += filter(None, [sql])
        try:
            yield
        except (duckdb.Error, OSError, pa.ArrowException) as error:
            raise self._fault(f"Cannot read {self.origin}: {_reason(error).rstrip('.')}.") from None


def _reason(error: Exception) -> str:
    """DuckDB has no error type for a bad CSV file, and gives its line only in the message."""
    reason = cause(error)
    if isinstance(error, duckdb.DataError | pa.ArrowException | OSError) and "CSV" not in reason:
        return re.sub(r"(['\"]).*\1|\b\d[\d.e+-]*", lambda m: show_shape(m[0]), reason)
    if line := re.search(r"CSV Error on Line: (\d+)", str(error)):
        file = re.search(r"file = (.*)", str(error))
        place = f"line {line[1]} of {file[1] if file else 'a file'}"
        return f"{place} is not valid UTF-8 CSV, or has too few or too many cells"
    if "CSV Parser state machine" in reason:
        return "a CSV file mixes kinds of line ending, or has a stray quote"
    return reason


class RequestWorkspace(Workspace):
    """For the events of a request. Relations stay in Arrow, and each query is planned only once.

    Requests of one shape name their relations alike, and so find their queries already planned.
    """

    _fault = DataError

    def __init__(self) -> None:
        self._planner = planner()
        super().__init__(self._planner.connection)

    def run(self, sql: str) -> list[tuple[Any, ...]]:
        with self._guard():
            return self._planner.rows(sql)

    def table(self, sql: str) -> pa.Table:
        with self._guard():
            return self._planner.table(sql)

    def batches(self, sql: str) -> Iterator[pa.RecordBatch]:
        yield from self.table(sql).to_batches()

    def register(self, label: str, rows: pa.Table) -> str:
        return self._planner.put(self._new_name(label), rows)

    def materialize(self, label: str, sql: str) -> str:
        return self.register(label, self.table(sql))


@contextmanager
def open_workspace(settings: Settings) -> Iterator[Workspace]:
    spill = settings.private_folder("spill") / uuid.uuid4().hex
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, spill, ignore_errors=True)
        limits = {"temp_directory": str(spill), "memory_limit": _MEMORY}
        yield Workspace(stack.enter_context(connect(preserve_insertion_order=False, **limits)))
