"""Rows from a table's own rows, in a file, a frame or a request."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskops.cohort.builder import RowBuilder
from riskops.cohort.checks.empty_columns import refusing_empty_columns
from riskops.cohort.checks.repeats import later_copies
from riskops.cohort.dataset import Dataset, Rows
from riskops.cohort.requests import JsonSchema, ParsedRequest, SentRow, field_schema
from riskops.cohort.table.dataset import table_dataset_like
from riskops.cohort.table.plan import TablePlan
from riskops.cohort.table.requests import TableRequests
from riskops.core.errors import DataError, RiskopsError
from riskops.core.finding_codes import Stage
from riskops.core.findings import stop_if_blocked
from riskops.core.settings import Settings
from riskops.sources.requests import TimeLike
from riskops.sources.tables.columns import ARROW_TYPES, Column, has_offsets, read_settled
from riskops.sources.tables.formats import cell_text
from riskops.sources.tables.raw import RawTable, Tabular, read_pieces
from riskops.sources.time_zones import check_time_zones
from riskops.spec import Spec


class TableBuilder(RowBuilder):
    max_request_rows = 10_000
    is_quick = True

    def __init__(self, plan: TablePlan, settings: Settings) -> None:
        self._plan, self._settings = plan, settings

    def read(self, data: "Tabular | None" = None) -> Iterator[Rows]:
        source = self._settings.expand(self._plan.location) if data is None else data
        return map(self._rows_of, read_pieces(source, self._plan.reading))

    def read_to_score(self, data: "Tabular | None" = None) -> Iterator[Rows]:
        return refusing_empty_columns(self.read(data), self._plan.filled, self._plan.accept)

    def rows_on(self, first: date, last: date, data: "Tabular | None" = None) -> Rows:
        plan = self._plan
        if not (plan.id and plan.time):
            raise RiskopsError(
                "`--as-of` needs each row's id and time, and the model's spec does not name both "
                "`data.id` and `data.time`. Score a file instead."
            )
        if plan.times.offsets_only:
            raise plan.times.needs_zone("a day")

        def within(rows: Rows) -> Rows:
            inside = rows.membership.in_cohort.fill_null(True).to_numpy(zero_copy_only=False)
            for name in (plan.id, plan.time):
                if rows.values[name].filter(inside).null_count:
                    raise DataError(f"`--as-of` needs `{name}` in every row, and some have none.")
            day = rows.index_time.to_numpy(zero_copy_only=False).astype("datetime64[D]")
            on_time = (day >= np.datetime64(first)) & (day <= np.datetime64(last))
            return rows.take(np.flatnonzero(inside & on_time))

        pieces = refusing_empty_columns(map(within, self.read(data)), plan.filled, plan.accept)
        rows = Rows.joined(pieces)
        rows = rows.take(np.flatnonzero(~later_copies(rows.values)))
        if pc.count_distinct(rows.keys).as_py() < len(rows):
            raise DataError(f"Two rows have the same `{plan.id}` and `{plan.time}`.")
        return rows

    def rows_at(
        self, subjects: Sequence[str], times: Sequence[TimeLike], data: "Tabular | None" = None
    ) -> Rows:
        """A table has a patient only at the index times of its own rows."""
        wanted = pa.array(subjects, pa.string())
        rows = Rows.joined(
            piece.take(np.flatnonzero(pc.is_in(piece.subject, wanted))) for piece in self.read(data)
        )
        stamps = rows.index_time.to_pylist()
        places = {
            key: i for i, key in enumerate(zip(rows.subject.to_pylist(), stamps, strict=True))
        }
        cells = pa.table({"time": pa.array(map(cell_text, times), pa.string())})
        stated = self._read(RawTable(cells, "The request"), Column(name="time", kind="time"))
        asked = zip(subjects, stated.to_pylist(), strict=True)
        found = [places.get(key) for key in asked]
        if None in found:
            raise DataError(f"Patient {found.index(None) + 1} has no row at that time.")
        return rows.take(np.array(found))

    def from_request(self, sent: Sequence[SentRow]) -> ParsedRequest:
        return self._requests.read(sent)

    def request_schema(self) -> JsonSchema:
        columns, required = self._plan.columns, self._plan.required_inputs
        return {
            "type": "object",
            "required": [column.name for column in columns if column.name in required],
            "properties": {
                c.name: field_schema(c) | {"title": self._plan.headers.get(c.name, c.name)}
                for c in columns
            },
        }

    def request_example(self, values: SentRow) -> SentRow:
        return {self._plan.id: "example"} | values if self._plan.id else values

    def dataset(self, spec: Spec, data: "Tabular | None" = None) -> Dataset:
        return table_dataset_like(self._plan, spec, self._settings, data).at_another_site()

    def identity(self, rows: Rows) -> pa.Array:
        if not self._plan.id:
            raise RiskopsError("Without `data.id`, the source's outcomes match no prediction.")
        return rows.id

    @cached_property
    def _requests(self) -> TableRequests:
        return TableRequests(self._plan)

    def _rows_of(self, raw: RawTable) -> Rows:
        """Columns that the model needs must be there. The others may be left out."""
        size = raw.cells.num_rows
        lacking = [column.name for column in self._plan.columns if raw.find(column.name) is None]
        if needed := [name for name in lacking if name in self._plan.required_inputs]:
            raise DataError("\n".join(map(raw.no_column, needed)))
        inputs = {
            column.name: pa.nulls(size, ARROW_TYPES[column.kind])
            if column.name in lacking
            else self._read(raw, column)
            for column in self._plan.columns
        }
        absent = dict.fromkeys(lacking, np.ones(size, dtype=bool))
        return self._plan.rows_from(pa.table(inputs), absent, raw.first_row)

    def _read(self, raw: RawTable, column: Column) -> pa.Array:
        options = self._plan.reading
        if column.kind == "time":
            forms = {f"`{column.name}`": has_offsets(raw, column.name, options)}
            stop_if_blocked(check_time_zones(forms, self._plan.times), Stage.DATA)
        return read_settled(raw, column, options)
