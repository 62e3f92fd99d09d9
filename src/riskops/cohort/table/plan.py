"""How a table's columns become variables."""

from collections.abc import Mapping
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pyarrow as pa

from riskops.cohort.dataset import Rows
from riskops.cohort.plan import CohortPlan
from riskops.cohort.program import RowFailedError
from riskops.cohort.table.screen import Screen
from riskops.core.arrays import Bools
from riskops.core.errors import DataError
from riskops.sources.tables.columns import ARROW_TYPES, Column
from riskops.sources.tables.levels import common_spellings
from riskops.spec.data import Data, FileOptions, location_of


class TablePlan(CohortPlan):
    knows_event_times = False

    source: Literal["table"] = "table"
    location: str
    """The table that the spec names."""
    options: FileOptions
    columns: tuple[Column, ...]
    headers: dict[str, str] = {}
    """How the table spelt a column, where the spec spells it otherwise."""
    id: str | None
    subject: str | None
    time: str | None
    screen: Screen = Screen()
    filled: dict[str, float] = {}
    """For each column behind a feature, about what share of the training rows had a value."""

    @cached_property
    def reading(self) -> FileOptions:
        """The options, with the zone that the version has now."""
        return self.options.changed(time_zone=self.times.zone)

    def remembering(self, development: pa.Table) -> Self:
        """With the common levels of those rows alone, and how full their columns are."""
        size, columns = max(len(development), 1), list(self.columns)
        for i, column in enumerate(columns):
            if column.levels is not None:
                cells = development[column.name].combine_chunks().dictionary_encode()
                levels = common_spellings(cells.dictionary, cells.indices)[0]
                columns[i] = column.changed(levels=levels, rare_levels=())
        empty = {name: development[name].null_count for name in sorted(self.required_inputs)}
        filled = {name: round(1 - count / size, 1) for name, count in empty.items()}
        return self.changed(columns=tuple(columns), filled=filled)

    def at(self, data: Data) -> Self:
        return self.changed(location=location_of(data))

    def rows_from(self, inputs: pa.Table, absent: Mapping[str, Bools], first_row: int = 1) -> Rows:
        """Derive the variables from typed columns. Without ids, rows go by their numbers."""
        inputs, findings = self.screen.apply(inputs)
        try:
            values, membership = self.derive(inputs, absent)
        except RowFailedError as error:
            raise DataError(f"Row {first_row + error.position}: {error}") from None
        size = len(inputs)
        has_ids = self.id and not (self.id in absent and absent[self.id].all())
        return Rows(
            id=inputs[self.id].combine_chunks()
            if has_ids
            else pa.array(np.arange(size) + first_row).cast(pa.string()),
            subject=_column(inputs, self.subject, pa.string()),
            index_time=_column(inputs, self.time, ARROW_TYPES["time"]),
            values=values,
            membership=membership,
            findings=findings,
        )


def _column(table: pa.Table, name: str | None, arrow_type: pa.DataType) -> pa.Array:
    return table[name].combine_chunks() if name else pa.nulls(len(table), arrow_type)
