"""The cohort of a ready-made table."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskops.cohort.attrition import Attrition
from riskops.cohort.checks.source import absent_column
from riskops.cohort.dataset import Dataset, Rows
from riskops.cohort.plan import as_text
from riskops.cohort.program import Program
from riskops.cohort.table.compiler import CompiledTable, compile_table
from riskops.cohort.table.plan import TablePlan
from riskops.core.arrays import Bools
from riskops.core.errors import DataError
from riskops.core.findings import Finding
from riskops.core.settings import Settings
from riskops.sources.tables.columns import read_column
from riskops.sources.tables.raw import RawTable, Tabular, read_table
from riskops.spec import Spec
from riskops.spec.data import FileOptions
from riskops.spec.features import FeatureList


def table_dataset(spec: Spec, settings: Settings) -> Dataset:
    """The cohort from the spec's table."""
    raw = read_table(settings.expand(spec.table.table), spec.table)
    return _dataset(spec, raw, compile_table(spec, raw))


def table_dataset_like(
    plan: TablePlan, spec: Spec, settings: Settings, source: "Tabular | None"
) -> Dataset:
    """The cohort from the spec's table, or from `source`, with a trained model's variables."""
    raw = read_table(settings.expand(spec.table.table) if source is None else source, spec.table)
    absent = sorted(name for name in plan.required_inputs if raw.find(name) is None)
    if len(absent) == len(plan.required_inputs):
        raise DataError(raw.no_column(absent[0]))
    compared = (part.column for part in (*plan.baselines, *plan.subgroups))
    optional = plan.program.inputs(compared) - plan.required_inputs
    optional -= plan.program.inputs(criterion.column for criterion in plan.criteria)
    absent += sorted(name for name in optional if raw.find(name) is None)
    for name in absent:
        raw = replace(
            raw, cells=raw.cells.append_column(name, pa.nulls(len(raw.cells), pa.string()))
        )
    features = FeatureList(include=tuple(feature.name for feature in plan.features))
    data = spec.table.model_copy(
        update={
            "future": tuple(
                name for name in spec.table.future if "*" not in name and raw.find(name)
            ),
            "categorical": (),
        }
    )
    spec = spec.model_copy(update={"features": features, "data": data})
    dataset = _dataset(spec, raw, compile_table(spec, raw, plan.columns))
    return replace(dataset, plan=plan.at(spec.data)).noting(*map(absent_column, absent))


def _dataset(spec: Spec, raw: RawTable, compiled: CompiledTable) -> Dataset:
    plan = _plan(spec, compiled, compiled.scoring_program)
    headers = {column.name: raw.find(column.name) for column in plan.columns}
    plan = plan.changed(headers={name: own for name, own in headers.items() if own != name})
    inputs = pa.table({c.name: read_column(raw, c, spec.table) for c in compiled.columns})
    rows = _plan(spec, compiled, compiled.program).rows_from(inputs, {})
    attrition = Attrition("rows in the table", len(rows))
    attrition.apply(compiled.criteria, rows.values)
    findings: list[Finding] = []
    outcomes, parts = compiled.outcome.read(rows.values, attrition, findings)
    kept = np.flatnonzero(attrition.kept)
    _check_identifiers(plan, rows, attrition.kept, raw)
    rows = rows.take(kept)
    words = {column.name: column.words for column in compiled.columns if column.words}
    return Dataset(
        plan=plan,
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
        findings=tuple(findings),
        queries=(compiled.program.sql,) if compiled.program.sql else (),
    )


def _plan(spec: Spec, compiled: CompiledTable, program: Program) -> TablePlan:
    keys = compiled.identifiers
    needed = program.inputs([*compiled.scored, *keys.values()])
    return TablePlan(
        program=program,
        features=compiled.features,
        criteria=compiled.scoring_criteria,
        baselines=compiled.baselines,
        subgroups=compiled.subgroups,
        location=spec.table.table,
        options=FileOptions(**{key: getattr(spec.table, key) for key in FileOptions.model_fields}),
        columns=tuple(column for column in compiled.columns if column.name in needed),
        id=keys.get("id"),
        subject=keys.get("subject"),
        time=keys.get("time"),
    )


def _check_identifiers(plan: TablePlan, rows: Rows, kept: Bools, raw: RawTable) -> None:
    for name in filter(None, (plan.id, plan.subject, plan.time)):
        empty = np.flatnonzero(rows.values[name].is_null().to_numpy() & kept)
        if len(empty):
            raise DataError(f"{raw.place(name, int(empty[0]))} is empty. Every row needs one.")
    ids = rows.id.filter(kept)
    if plan.id not in (None, plan.subject) and pc.count_distinct(ids).as_py() < len(ids):
        if plan.subject is None:
            raise DataError(
                f"{raw.origin}: `{plan.id}` repeats, so it does not identify a row. "
                "If it identifies a patient, name it as `data.subject`."
            )
        pairs = pa.table({"id": ids, "subject": rows.subject.filter(kept)})
        if pairs.group_by(["id", "subject"]).aggregate([]).num_rows > len(ids.unique()):
            raise DataError(f"{raw.origin}: one `{plan.id}` belongs to two patients.")
