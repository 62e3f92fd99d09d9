"""Guessing the part that each column of a table plays, for a first draft of a spec."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from riskops.cohort.checks.future_columns import FutureSign, future_columns, known_at_discharge
from riskops.cohort.checks.repeats import is_patient_id
from riskops.core.errors import DataError
from riskops.core.expressions import as_expression
from riskops.core.masking import SMALLEST_COUNT
from riskops.core.names import name_key
from riskops.core.sql import literal
from riskops.sources.tables.cells import DOUBTFUL_WORDS
from riskops.sources.tables.columns import (
    doubtful_text,
    first_non_number,
    infer_column,
    read_column,
)
from riskops.sources.tables.formats import is_text
from riskops.sources.tables.raw import RawTable
from riskops.spec.data import FileOptions

_MISSING_MARKS = ("?", ".", "-", "--")
_PATIENT = re.compile(r"patient|subject|person|participant|member|mrn|^(rand|pat|pt|p)_?id$")
_IDENTIFIER = re.compile(r"id$|(^|_)(nbr|no|number|key|mrn)$")
_CODE = re.compile(r"(^|_)(id|code|cd|type|icd\d*)$")
_BIRTH = re.compile(r"birth|dob|born")
_MAX_LEVELS = 12


@dataclass(frozen=True)
class Survey:
    """Holds column names and common levels, never a patient's own value."""

    missing: list[str]
    id: str | None
    subject: str | None
    time: str | None
    categorical: list[str]
    bounded: list[str]
    """Columns of numbers that also have values such as `>89`."""
    has_blank_outcomes: bool
    future: Mapping[str, FutureSign]
    outcome: str
    event: str
    left_out: dict[str, str]
    """Columns that should not be features as they stand, each with the reason."""


def survey_table(raw: RawTable, options: FileOptions, outcome: str | None) -> Survey:
    if not raw.cells.num_rows:
        raise DataError(f"{raw.origin} has a header and no rows.")
    text = [column.cast(pa.string()) for column in raw.cells.columns if is_text(column.type)]
    missing = [m for m in _MISSING_MARKS if any(pc.index(c, m).as_py() >= 0 for c in text)]
    options = options.model_copy(update={"missing": tuple(missing)})
    typed, left_out, bounded = {}, {}, []
    for name in raw.cells.column_names:
        try:
            found = infer_column(raw, name, options, False)
            if found.kind == "text" and _is_capped(raw, name, options):
                found = infer_column(raw, name, options, False, "limit")
                bounded.append(name)
            typed[name] = read_column(raw, found, options)
            if doubtful_text(raw, found, typed[name], options):
                words = (
                    word for word in DOUBTFUL_WORDS if pc.index(typed[name], word).as_py() >= 0
                )
                missing += [word for word in words if word not in missing]
        except DataError as error:
            left_out[name] = str(error.__cause__ or "it cannot be read")
    values, rows = pa.table(typed), raw.cells.num_rows
    distinct = {name: pc.count_distinct(column).as_py() for name, column in typed.items()}
    times = [name for name, column in typed.items() if pa.types.is_timestamp(column.type)]
    keys = [
        name
        for name in typed
        if distinct[name] > rows / 20
        and not typed[name].null_count
        and (_IDENTIFIER.search(name_key(name)) or is_patient_id(name, typed[name]))
    ]
    subject = next((name for name in keys if _PATIENT.search(name_key(name))), None)
    row_id = next((name for name in keys if distinct[name] == rows and name != subject), None)
    subject = subject or next((n for n in keys if rows / 5 < distinct[n] < rows), None)
    future = known_at_discharge(n for n in typed if n not in times) | future_columns(values)
    whole = (name for name in times if name not in future and not typed[name].null_count)
    time = next((name for name in whole if not _BIRTH.search(name_key(name))), None)
    outcome = _outcome(raw, outcome, distinct, future)
    categorical = []
    for name, column in typed.items():
        if name in (row_id, subject, outcome, *future, *times):
            continue
        has_words = pa.types.is_string(column.type)
        if distinct[name] > rows / 2 and (has_words or name in keys):
            left_out[name] = "it looks like an identifier or free text"
        elif _CODE.search(name_key(name)) or (has_words and _holds_codes(column)):
            categorical.append(name)
        elif has_words and first_non_number(raw, name, options):
            left_out[name] = "it mixes numbers with other text"
    event = _event(outcome, typed[outcome])
    return Survey(
        missing=missing,
        id=row_id,
        subject=subject,
        time=time,
        categorical=categorical,
        bounded=bounded,
        has_blank_outcomes=typed[outcome].null_count > 0,
        future=future,
        outcome=outcome,
        event=event,
        left_out=left_out,
    )


def _is_capped(raw: RawTable, name: str, options: FileOptions) -> bool:
    """Whether it is a quantity but for its bounds. Bands such as `<30` and `>30` are not."""
    column = infer_column(raw, name, options, False, "missing")
    return (
        column.kind == "number" and pc.count_distinct(read_column(raw, column, options)).as_py() > 2
    )


def _holds_codes(column: pa.Array) -> bool:
    """Whether it has values such as `V58.6` or `0389`."""
    return bool(pc.any(pc.match_substring_regex(column.unique(), r"^[A-Z0]\d[\d.]*$")).as_py())


def _outcome(
    raw: RawTable, stated: str | None, distinct: dict[str, int], future: Mapping[str, FutureSign]
) -> str:
    if stated:
        name = raw.find(stated)
        if name not in distinct:
            raise DataError(raw.no_column(stated))
        return str(name)
    named = [
        n
        for n, why in future.items()
        if why is FutureSign.OUTCOME and 2 <= distinct[n] <= _MAX_LEVELS
    ]
    binary = [name for name, levels in distinct.items() if levels == 2]
    if not (named or binary):
        raise DataError(
            f"No column of {raw.origin} looks like an outcome. Name one with --outcome."
        )
    return named[0] if named else binary[-1]


def _event(name: str, column: pa.Array) -> str:
    """A first guess: yes, or 1, or the rarest level that is common enough to name."""
    quoted = as_expression(name)
    counts = sorted(pc.value_counts(column.drop_null()).to_pylist(), key=lambda c: c["counts"])
    levels = [level["values"] for level in counts]
    if not pa.types.is_string(column.type):
        return f"{quoted} = {1 if 0 in levels or not levels else format(levels[0], 'g')}"
    common = [level["values"] for level in counts if level["counts"] >= SMALLEST_COUNT]
    return f"{quoted} = {literal(common[0] if common else 'LEVEL')}"
