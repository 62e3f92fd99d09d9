"""A table of facts about patients, joined to their records."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from riskops.core.errors import DataError
from riskops.core.names import matches, name_key
from riskops.core.settings import Settings
from riskops.sources.patients import ID_DECORATION
from riskops.sources.tables.columns import (
    ARROW_TYPES,
    Column,
    doubtful_text,
    first_non_number,
    infer_column,
    read_column,
)
from riskops.sources.tables.raw import read_table
from riskops.spec.data import Facts


class FactTable:
    def __init__(self, stated: Facts, settings: Settings, zone: str | None) -> None:
        self._stated = stated = stated.changed(time_zone=stated.time_zone or zone)
        self._raw = raw = read_table(settings.expand(stated.table), stated)
        self._subjects = read_column(raw, Column(name=stated.subject, kind="text"), stated)
        if pc.count_distinct(self._subjects).as_py() < len(self._subjects):
            raise DataError(f"{raw.origin}: `{stated.subject}` is empty or repeats in some row.")

    def is_categorical(self, name: str) -> bool:
        return any(matches(pattern, name) for pattern in self._stated.categorical)

    def columns(self) -> tuple[Column, ...]:
        return tuple(
            infer_column(self._raw, name, self._stated, self.is_categorical(name))
            for name in self._raw.cells.column_names
            if name_key(name) != name_key(self._stated.subject) and name not in self._raw.repeated
        )

    def first_non_number(self, column: Column) -> str | None:
        """Why a column that mostly holds numbers is text, or why its text is in doubt."""
        if column.kind == "text" and self.has(column):
            cells = read_column(self._raw, column, self._stated)
            if doubt := doubtful_text(self._raw, column, cells, self._stated):
                return doubt
        if column.kind != "text" or self.is_categorical(column.name):
            return None
        place = first_non_number(self._raw, column.name, self._stated)
        return place and (
            f"{place} keeps `{column.name}` from being a number. Correct it, or list it under "
            "`missing` or the column under `categorical`."
        )

    def has(self, column: Column) -> bool:
        return self._raw.find(column.name) is not None

    def share_listed(self, subjects: pa.Array) -> float:
        return float(pc.mean(pc.is_in(subjects, self._subjects)).as_py() or 0)

    def nearly_listed(self, subjects: pa.Array) -> int:
        """How many of the patients that it lacks are in it under another spelling of the id."""

        def unmatched(ids: pa.Array, others: pa.Array) -> pa.Array:
            left = pc.utf8_upper(ids.filter(pc.invert(pc.is_in(ids, others))).unique())
            return pc.replace_substring_regex(left, ID_DECORATION, "")

        lacking, spare = unmatched(subjects, self._subjects), unmatched(self._subjects, subjects)
        return int(pc.sum(pc.is_in(lacking, spare)).as_py() or 0)

    def of(self, subjects: pa.Array, columns: Sequence[Column]) -> dict[str, pa.Array]:
        """Each patient's facts; missing where the table lacks the patient or the column."""
        rows = pc.index_in(subjects, self._subjects)
        return {
            column.name: read_column(self._raw, column, self._stated).take(rows)
            if self.has(column)
            else pa.nulls(len(subjects), ARROW_TYPES[column.kind])
            for column in columns
        }
