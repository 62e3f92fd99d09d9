"""Requests to a model that reads a table's rows."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa

from riskops.cohort.dataset import Rows
from riskops.cohort.requests import ParsedRequest, SentRow, unused_fields
from riskops.cohort.table.plan import TablePlan
from riskops.core.arrays import Bools
from riskops.core.errors import DataError, did_you_mean
from riskops.core.names import name_key
from riskops.sources.tables.cells import OFFSET
from riskops.sources.tables.json_cells import CellReader

_MAX_NAMED = 10
_OFFSET = re.compile(OFFSET)


@dataclass(frozen=True)
class _Shape:
    """All that follows from the names of a row's fields. Most callers send only one set."""

    cells: Callable[[SentRow], Sequence[Any]]
    id: str | None
    absent: list[str]
    warnings: list[str]


class TableRequests:
    def __init__(self, plan: TablePlan) -> None:
        self._plan = plan
        self._reader = CellReader(plan.columns, plan.reading)
        self._times = [i for i, c in enumerate(self._reader.columns) if c.kind == "time"]
        self._shape = lru_cache(maxsize=64)(self._shape_of)

    def read(self, sent: Sequence[SentRow]) -> ParsedRequest:
        """An absent field that the model needs is an error; a null is a missing value."""
        shapes: list[_Shape] = []
        absent: dict[str, Bools] = defaultdict(lambda: np.zeros(len(sent), dtype=bool))
        for i, row in enumerate(sent):
            try:
                shapes.append(self._shape(tuple(row)))
            except DataError as error:
                raise DataError(f"Row {i + 1} {error}") from None
            for name in shapes[i].absent:
                absent[name][i] = True
        pairs = list(zip(shapes, sent, strict=True))
        cells = [shape.cells(row) for shape, row in pairs]
        inputs = self._reader.table(cells)
        if self._times:
            self._check_zones(cells, inputs)
        rows: Rows = self._plan.rows_from(inputs, dict(absent))
        if not any(shape.id for shape in shapes):  # A row's number would identify nobody.
            rows = replace(rows, id=pa.nulls(len(sent), pa.string()))
        ids = [row[shape.id] if shape.id else None for shape, row in pairs]
        return ParsedRequest(rows, ids, [shape.warnings for shape in shapes])

    def _check_zones(self, cells: Sequence[Sequence[Any]], inputs: pa.Table) -> None:
        rule = self._plan.times
        if rule.zone and not rule.offsets_only:
            return
        for i in self._times:
            for number, row in enumerate(cells):
                is_odd = bool(_OFFSET.search(str(row[i]).strip())) != rule.offsets_only
                if is_odd and inputs.column(i)[number].is_valid:
                    form = "no offset" if rule.offsets_only else "an offset"
                    name = inputs.column_names[i]
                    raise rule.needs_zone(f"`{name}` in row {number + 1}, which has {form}")

    def _shape_of(self, fields: tuple[str, ...]) -> _Shape:
        plan, spelt = self._plan, {name_key(field): field for field in fields}
        wanted = {column.name: spelt.get(name_key(column.name)) for column in self._reader.columns}
        counts = Counter(map(name_key, fields))
        if twice := [name for name in wanted if counts[name_key(name)] > 1]:
            raise DataError(f"has two spellings of the field `{twice[0]}`. Send one.")
        own = list(wanted.values())
        used = set(own)
        extra = [field for field in fields if field not in used]
        absent = [name for name, field in wanted.items() if field is None]
        if needed := [name for name in absent if name in plan.required_inputs]:
            named = [f"`{name}`.{did_you_mean(name, extra[:200])}" for name in needed[:_MAX_NAMED]]
            more = f" Nor {len(needed) - len(named)} more." if len(needed) > len(named) else ""
            raise DataError(
                f"has no field {' Nor '.join(named)}{more} Send null for a missing value."
            )
        return _Shape(
            cells=itemgetter(*own)
            if len(own) > 1 and not absent
            else lambda row: [None if field is None else row[field] for field in own],
            id=wanted.get(plan.id or ""),
            absent=absent,
            warnings=unused_fields(extra, absent),
        )
