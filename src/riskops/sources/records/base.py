"""What every source of records offers, and the database that it is worked on in."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import duckdb
import pyarrow as pa

from riskops.core.errors import DataError
from riskops.core.masking import show_shape
from riskops.core.prepared import planner
from riskops.core.sql import cause, literal
from riskops.sources.records.clock import FOREVER

SYNTHETIC = "riskops synth"
"""The name that made-up records carry in their own metadata."""
_BATCH_ROWS = 250_000


class Workspace:
    """A DuckDB connection whose errors quote no patient's value."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection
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

    def put(self, name: str, rows: "pa.Table | pa.RecordBatchReader") -> None:
        """Offer rows under a name. A reader can be read only once."""
        with self._guard():
            self._connection.register(name, rows)

    def keep(self, name: str, sql: str) -> None:
        self.run(f"CREATE OR REPLACE TEMP TABLE {name} AS {sql}")

    def add(self, name: str, sql: str) -> None:
        self.run(f"INSERT INTO {name} {sql}")

    @contextmanager
    def _guard(self, sql: str = "") -> Iterator[None]:
        self.queries += filter(None, [sql])
        try:
            yield
        except (duckdb.Error, OSError, pa.ArrowException) as error:
            reason = cause(error)
            if re.search("Conversion|Out of Range", str(error)):
                reason = re.sub(r"(['\"]).*\1|\b\d[\d.e+-]*", lambda m: show_shape(m[0]), reason)
            elif line := re.search(r"CSV Error on Line: (\d+)", str(error)):
                file = re.search(r"file = (.*)", str(error))
                reason = f"line {line[1]} of {file[1] if file else 'a file'} is not valid UTF-8 CSV"
            elif "CSV Parser state machine" in reason:
                reason = "a CSV file mixes kinds of line ending, or has a stray quote"
            raise DataError(f"Cannot read {self.origin}: {reason.rstrip('.')}.") from None


class SmallWorkspace(Workspace):
    """For one patient's events. Relations stay in Arrow, and each query is planned only once."""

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

    def put(self, name: str, rows: pa.Table) -> None:
        self._planner.put(name, rows)

    def keep(self, name: str, sql: str) -> None:
        self.put(name, self.table(sql))

    def add(self, name: str, sql: str) -> None:
        held = self._planner.held(name)
        self.put(name, pa.concat_tables([held, self.table(sql).cast(held.schema)]))


@dataclass(frozen=True)
class Code:
    """One entry of a source's dictionary: all that its events of one kind have in common."""

    key: tuple[Any, ...]
    """The values of `Records.keys` that pick out those events."""
    code: str
    source_code: str = ""
    domain: str = ""
    unit: str = ""
    answer: str | None = None
    """A coded result, in words."""
    aliases: tuple[str, ...] = ()
    events: int = 0

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.code, self.source_code, *self.aliases)))


class Records(ABC):
    """Events have `subject`, `time` and the `keys`, and whichever of these are in `columns`:

    `finish`; `known`; `settled`, when the value and text became known; `value`, `text`,
    `abnormal` and `setting`; and `visit_end`. Times are as in `clock`.
    """

    db: Workspace
    keys: tuple[str, ...]
    columns: set[str]
    subject_type: pa.DataType = pa.string()
    cut = FOREVER
    """Nothing after this time is on record yet."""
    common_end: int | None = None
    """When everyone's observation ends, if that is known without reading `periods`."""
    exact_midnights: Collection[str] | None = None
    """Where a midnight stamp can stand for a date, the codes for which it does not."""
    is_synthetic = False
    warnings: tuple[str, ...] = ()

    @cached_property
    def codes(self) -> list[Code]:
        return sorted(self._dictionary(), key=lambda code: (code.code, code.unit, repr(code.key)))

    @abstractmethod
    def _dictionary(self) -> Iterable[Code]: ...

    @abstractmethod
    def events(self, codes: Sequence[Code], needs: set[str]) -> str:
        """A query for at least the events of these codes, with the `needs` among `columns`."""

    @property
    @abstractmethod
    def patients(self) -> str:
        """A relation of `subject`, `birth`, `sex`, `race` and `ethnicity`."""

    @property
    @abstractmethod
    def periods(self) -> str:
        """A relation of `subject`, `opened` and `closed`. A patient's periods do not touch."""

    def descendants(self, roots: Sequence[str]) -> dict[str, list[str]]:
        """The codes at or under each root. A root that the vocabulary lacks is left out."""
        raise DataError(
            "`descendants_of` needs a vocabulary, and these records have none. List the codes."
        )

    def classes(self, name: str) -> dict[str, list[str]]:
        """The codes at or under each concept of a class, such as `ATC 3rd`."""
        raise DataError("`ancestor` needs OMOP's vocabulary. Use `prefix` or `mapping`.")

    def own_subjects(self, subjects: pa.Array) -> pa.Array:
        """Identifiers given as text, in the source's own type."""
        try:
            return subjects.cast(self.subject_type)
        except pa.ArrowInvalid:
            raise DataError(
                "These records identify patients by whole numbers, and an id given is not one."
            ) from None


def among(column: str, values: Iterable[str | int]) -> str:
    listed = ", ".join(literal(v) if isinstance(v, str) else str(v) for v in sorted(set(values)))
    return f"{column} IN ({listed})" if listed else "false"


def sex_sql(word: str) -> str:
    return (
        f"CASE WHEN lower(trim({word})) IN ('f', 'female', 'woman') THEN 'female' "
        f"WHEN lower(trim({word})) IN ('m', 'male', 'man') THEN 'male' END"
    )


def widened_sql(value: str) -> str:
    """A float32 as the decimal that it was written from, so that 1.3 stays 1.3."""
    short = f"round({value}::DOUBLE * 1000) / 1000"
    return (
        f"CASE WHEN {value} IS NULL THEN NULL "
        f"WHEN abs({value}) < 8192 AND ({short})::FLOAT = {value} THEN {short} "
        f"ELSE {value}::VARCHAR::DOUBLE END"
    )
