"""The cohort of a ready-made table."""

import re
from dataclasses import replace
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskops.cohort.attrition import Attrition, Exclusion
from riskops.cohort.checks.cells import (
    impossible_values,
    missing_codes,
    mixed_units,
    rounded_ids,
    totals_row,
)
from riskops.cohort.checks.levels import check_levels
from riskops.cohort.checks.repeats import copied_rows, later_copies, loaded_twice, repeated_patients
from riskops.cohort.checks.source import absent_column
from riskops.cohort.dataset import Dataset, Rows
from riskops.cohort.holdout import split_holdout
from riskops.cohort.plan import as_text
from riskops.cohort.table.compiler import CompiledTable, compile_table
from riskops.cohort.table.plan import TablePlan
from riskops.cohort.table.screen import Screen
from riskops.core.arrays import Bools
from riskops.core.errors import DataError
from riskops.core.findings import Finding, FindingCode
from riskops.core.settings import Settings
from riskops.core.timestamps import TimeRule
from riskops.sources.tables.cells import missing_days
from riskops.sources.tables.columns import doubtful_text, has_offsets, read_column
from riskops.sources.tables.raw import RawTable, Tabular, read_table
from riskops.sources.time_zones import check_time_zones, time_rule
from riskops.spec import Spec
from riskops.spec.data import FileOptions
from riskops.spec.features import FeatureList

_NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)?(?![\w.])")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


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
    is_own_zone = spec.table.time_zone == plan.options.time_zone
    times = plan.times if is_own_zone else TimeRule(zone=spec.table.time_zone)
    data = spec.table.model_copy(
        update={
            "time_zone": times.zone,
            "observed_until": spec.table.observed_until if source is None else None,
            "bounded": spec.table.bounded
            if isinstance(spec.table.bounded, str)
            else {name: rule for name, rule in spec.table.bounded.items() if raw.find(name)},
            "future": tuple(
                name for name in spec.table.future if "*" not in name and raw.find(name)
            ),
            "categorical": (),
        }
    )
    spec = spec.model_copy(update={"features": features, "data": data})
    dataset = _dataset(spec, raw, compile_table(spec, raw, plan.columns), plan.changed(times=times))
    return replace(dataset, plan=plan.at(spec.data)).noting(*map(absent_column, absent))


def _dataset(
    spec: Spec, raw: RawTable, compiled: CompiledTable, trained: TablePlan | None = None
) -> Dataset:
    options, used = spec.table, compiled.used
    inputs = pa.table({c.name: read_column(raw, c, options) for c in compiled.columns})
    read = [column for column in compiled.columns if column.name in used]
    forms = {f"`{c.name}`": has_offsets(raw, c.name, options) for c in read if c.kind == "time"}
    times = trained.times if trained else time_rule(forms, options.time_zone)
    real = _real_values(spec, compiled)
    screen = Screen.learnt(inputs, compiled.identifiers.get("time"), real)
    if trained:
        known = trained.screen.only(inputs.column_names)
        screen = screen.over(known, {column.name for column in trained.columns})
    plan = _plan(spec, compiled, raw, times, screen)
    rows = plan.changed(program=compiled.program, screen=screen).rows_from(inputs, {})
    sources = compiled.program.ancestry(compiled.outcome.events)
    doubts = (doubtful_text(raw, column, inputs[column.name], options) for column in read)
    findings = [
        *(Finding.blocking(FindingCode.DOUBTFUL_TEXT, doubt) for doubt in doubts if doubt),
        *check_time_zones(forms, times),
        *impossible_values(rows),
        *missing_codes(rows.values, real),
        *check_levels(rows.values, compiled.program, sources, options.keep),
        *mixed_units(rows.values, plan.features),
        *rounded_ids(inputs, {name for name in (plan.id, plan.subject) if name}),
        *totals_row(inputs),
    ]
    attrition = Attrition("rows in the table", len(rows))
    findings += _remove_copies(plan, raw, inputs, attrition)
    if plan.time:
        was_stated = inputs[plan.time].is_valid().to_numpy()
        is_false = was_stated & rows.index_time.is_null().to_numpy(zero_copy_only=False)
        attrition.remove_if_any(Exclusion.INDEX_TIME_IMPOSSIBLE, is_false)
    attrition.apply(compiled.criteria, rows.values)
    outcomes, parts = compiled.outcome.read(rows, sources, attrition, findings)
    kept = np.flatnonzero(attrition.kept)
    _check_identifiers(plan, rows, attrition.kept, raw)
    rows = replace(rows, findings=()).take(kept)
    if options.subject != "none":
        findings += repeated_patients(rows.values, compiled.patient_ids, plan.subject)
    if len(rows) and not trained:
        seen = rows.values
        if spec.validation.holdout and (plan.time or not spec.validation.holdout.after):
            seen = seen.filter(split_holdout(spec, rows.patients, rows.index_time)[0])
            learnt = Screen.learnt(seen, plan.time, real)
            plan = plan.changed(screen=learnt.only([column.name for column in plan.columns]))
        plan = plan.remembering(seen)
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


def _real_values(spec: Spec, compiled: CompiledTable) -> dict[str, set[float | date]]:
    """The quantities and times that the spec reads, each with the values that it names."""
    used, steps = compiled.used, compiled.program.steps
    kept = missing_days(spec.table.changed(missing=spec.table.keep)).to_pylist()
    real: dict[str, set[float | date]] = {}
    for name in (c.name for c in compiled.columns if c.kind in ("number", "time")):
        if name in used and name not in compiled.codes:
            readers = [step.expression for step in steps if name in step.reads.values()]
            text = " ".join([*spec.table.keep, *readers])
            days = missing_days(FileOptions(missing=tuple(_DAY.findall(text)))).to_pylist()
            numbers = [sign * float(n) for n in _NUMBER.findall(text) for sign in (1, -1)]
            real[name] = {*kept, *days, *numbers}
    return real


def _remove_copies(
    plan: TablePlan, raw: RawTable, inputs: pa.Table, attrition: Attrition
) -> list[Finding]:
    """Equal rows are one row where an id says so. Without one, two patients may be alike."""
    findings: list[Finding] = []
    key = plan.id if plan.id != plan.subject else None
    if key := key or (plan.time and plan.subject):
        first = raw.find(key)
        cells = raw.cells.select(sorted(raw.cells.column_names, key=lambda name: name != first))
        copies = later_copies(cells)
        attrition.remove_if_any(Exclusion.LOADED_TWICE, copies)
        findings += loaded_twice(copies)
    others = inputs.drop_columns([plan.id] if plan.id and plan.id != plan.subject else [])
    if not (plan.id and plan.subject):
        findings += copied_rows(others.filter(attrition.kept))
    return findings


def _plan(
    spec: Spec, compiled: CompiledTable, raw: RawTable, times: TimeRule, screen: Screen
) -> TablePlan:
    keys, program = compiled.identifiers, compiled.scoring_program
    needed = program.inputs([*compiled.scored, *keys.values()])
    columns = tuple(column for column in compiled.columns if column.name in needed)
    headers = {column.name: raw.find(column.name) for column in columns}
    return TablePlan(
        program=program,
        times=times,
        screen=screen.only(needed),
        headers={name: own for name, own in headers.items() if own and own != name},
        features=compiled.features,
        criteria=compiled.scoring_criteria,
        baselines=compiled.baselines,
        subgroups=compiled.subgroups,
        location=spec.table.table,
        options=FileOptions(**{key: getattr(spec.table, key) for key in FileOptions.model_fields}),
        columns=columns,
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
