"""Cohorts from a ready-made table."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskops.cohort.attrition import Attrition
from riskops.cohort.dataset import Dataset, Rows
from riskops.cohort.definition import Definition, as_text
from riskops.cohort.program import Program
from riskops.cohort.table_compiler import CompiledTable, compile_table
from riskops.core.arrays import Bools
from riskops.core.errors import DataError
from riskops.core.settings import expand
from riskops.sources.columns import ARROW_TYPES, Column, read_column
from riskops.sources.table import RawTable, Tabular, read_pieces, read_table
from riskops.spec import Spec
from riskops.spec.data import FileOptions
from riskops.spec.features import FeatureList


class TableDefinition(Definition):
    """How to read a table's rows, as the source holds them."""

    source: Literal["table"] = "table"
    options: FileOptions
    columns: tuple[Column, ...]
    id: str | None
    subject: str | None
    time: str | None

    @property
    def request_fields(self) -> list[str]:
        return [column.name for column in self.columns]

    def read(self, source: Tabular) -> Iterator[Rows]:
        """Every row of a file or frame, in order, in pieces that fit in memory."""
        return map(self.rows_of, read_pieces(source, self.options))

    def rows_of(self, raw: RawTable) -> Rows:
        """Columns that the model needs must be there. The others may be left out."""
        size = raw.cells.num_rows
        lacking = [column.name for column in self.columns if raw.find(column.name) is None]
        if needed := [name for name in lacking if name in self.required_inputs]:
            raise DataError("\n".join(map(raw.no_column, needed)))
        inputs = {
            column.name: pa.nulls(size, ARROW_TYPES[column.kind])
            if column.name in lacking
            else read_column(raw, column, self.options)
            for column in self.columns
        }
        absent = dict.fromkeys(lacking, np.ones(size, dtype=bool))
        return self.rows_from(pa.table(inputs), absent, raw.first_row)

    def rows_from(self, inputs: pa.Table, absent: Mapping[str, Bools], first_row: int = 1) -> Rows:
        """Derive the variables from typed columns. Without ids, rows go by their numbers."""
        values, membership = self.derive(inputs, absent)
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
        )


def table_dataset(spec: Spec) -> Dataset:
    """The cohort from the spec's table."""
    raw = read_table(expand(spec.table.table), spec.table)
    return _dataset(spec, raw, compile_table(spec, raw))


def table_dataset_like(
    definition: TableDefinition, spec: Spec, source: "Tabular | None"
) -> Dataset:
    """The cohort from the spec's table, or from `source`, with a trained model's variables."""
    raw = read_table(expand(spec.table.table) if source is None else source, spec.table)
    absent = sorted(name for name in definition.required_inputs if raw.find(name) is None)
    if len(absent) == len(definition.required_inputs):
        raise DataError(raw.no_column(absent[0]))
    compared = (part.column for part in (*definition.baselines, *definition.subgroups))
    optional = definition.program.inputs(compared) - definition.required_inputs
    optional -= definition.program.inputs(criterion.column for criterion in definition.criteria)
    absent += sorted(name for name in optional if raw.find(name) is None)
    for name in absent:
        raw = replace(
            raw, cells=raw.cells.append_column(name, pa.nulls(len(raw.cells), pa.string()))
        )
    features = FeatureList(include=tuple(feature.name for feature in definition.features))
    data = spec.table.model_copy(
        update={
            "future": tuple(
                name for name in spec.table.future if "*" not in name and raw.find(name)
            ),
            "categorical": (),
        }
    )
    spec = spec.model_copy(update={"features": features, "data": data})
    dataset = _dataset(spec, raw, compile_table(spec, raw, definition.columns))
    warnings = [f"The data has no `{name}`, so it is missing for every row." for name in absent]
    return replace(dataset, definition=definition, warnings=(*dataset.warnings, *warnings))


def _dataset(spec: Spec, raw: RawTable, compiled: CompiledTable) -> Dataset:
    definition = _definition(spec, compiled, compiled.scoring_program)
    inputs = pa.table({c.name: read_column(raw, c, spec.table) for c in compiled.columns})
    rows = _definition(spec, compiled, compiled.program).rows_from(inputs, {})
    attrition = Attrition("rows in the table", len(rows))
    attrition.apply(compiled.criteria, rows.values)
    warnings: list[str] = []
    outcomes, parts = compiled.outcome.read(rows.values, attrition, warnings)
    kept = np.flatnonzero(attrition.kept)
    _check_identifiers(definition, rows, attrition.kept, raw)
    rows = rows.take(kept)
    words = {column.name: column.words for column in compiled.columns if column.words}
    return Dataset(
        definition=definition,
        rows=rows,
        outcomes=outcomes[kept],
        attrition=tuple(attrition.steps),
        variables=pa.table(
            {
                name: as_text(rows.values[name], words[name])
                if name in words
                else rows.values[name]
                for name in compiled.variables
            }
        ),
        parts={name: part[kept] for name, part in parts.items()},
        warnings=tuple(warnings),
        queries=(compiled.program.sql,) if compiled.program.sql else (),
    )


def _definition(spec: Spec, compiled: CompiledTable, program: Program) -> TableDefinition:
    keys = compiled.identifiers
    needed = program.inputs([*compiled.scored, *keys.values()])
    return TableDefinition(
        program=program,
        features=compiled.features,
        criteria=compiled.scoring_criteria,
        baselines=compiled.baselines,
        subgroups=compiled.subgroups,
        options=FileOptions(**{key: getattr(spec.table, key) for key in FileOptions.model_fields}),
        columns=tuple(column for column in compiled.columns if column.name in needed),
        id=keys.get("id"),
        subject=keys.get("subject"),
        time=keys.get("time"),
    )


def _column(table: pa.Table, name: str | None, arrow_type: pa.DataType) -> pa.Array:
    return table[name].combine_chunks() if name else pa.nulls(len(table), arrow_type)


def _check_identifiers(definition: TableDefinition, rows: Rows, kept: Bools, raw: RawTable) -> None:
    for name in filter(None, (definition.id, definition.subject, definition.time)):
        empty = np.flatnonzero(rows.values[name].is_null().to_numpy() & kept)
        if len(empty):
            raise DataError(f"{raw.place(name, int(empty[0]))} is empty. Every row needs one.")
    ids = rows.id.filter(kept)
    if definition.id not in (None, definition.subject) and pc.count_distinct(ids).as_py() < len(
        ids
    ):
        if definition.subject is None:
            raise DataError(
                f"{raw.origin}: `{definition.id}` repeats, so it does not identify a row. "
                "If it identifies a patient, name it as `data.subject`."
            )
        pairs = pa.table({"id": ids, "subject": rows.subject.filter(kept)})
        if pairs.group_by(["id", "subject"]).aggregate([]).num_rows > len(ids.unique()):
            raise DataError(f"{raw.origin}: one `{definition.id}` belongs to two patients.")
