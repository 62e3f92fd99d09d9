"""Checking a table for rows, and for patients, that it holds more than once."""

import re
from collections.abc import Collection, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskops.core.arrays import Bools
from riskops.core.findings import Finding, FindingCode
from riskops.core.masking import SMALLEST_COUNT, show_count
from riskops.core.names import name_key

_PATIENT_ID = re.compile(
    r"(\w+_)?((patient|subject|person|participant|member|pat|pt|subj|usubj|rand|bene)"
    r"_?(id|nbr|no|num|number|key|sk|identifier)|mrn|empi|(nhs|medical_record)_?(no|number))"
    r"|patient|subject|person|participant|pid|id|record_id|study_id|eid"
)
_MAX_ROWS_EACH = 500
_MAX_ALIKE = 0.005
_SAMPLE = 2000


def is_patient_id(name: str, values: pa.Array | pa.ChunkedArray) -> bool:
    """By its name, and by having too many values for a category."""
    if not _PATIENT_ID.fullmatch(name_key(name)):
        return False
    least = max(min(SMALLEST_COUNT, len(values) / 2), len(values) / _MAX_ROWS_EACH, 2)
    return bool(pc.count_distinct(values).as_py() >= least)


def repeated_patients(
    values: pa.Table, ids: Collection[str], subject: str | None
) -> Iterator[Finding]:
    """`ids` are the columns that seem to identify patients."""
    ids = [name for name in ids if name != subject]
    if ids and subject and pc.count_distinct(values[subject]).as_py() < len(values):
        return
    for name in ids:
        stated = values[name].drop_null()
        if repeats := len(stated) - pc.count_distinct(stated).as_py():
            yield Finding.blocking(
                FindingCode.PATIENTS_REPEAT,
                f"`{name}` repeats in {show_count(repeats)} rows, so one patient would be on both "
                "sides of a split, and the model would look better than it is. Name it as "
                "`data.subject`, or state `subject: none` if each row is another patient.",
                repeats,
            )


def later_copies(cells: pa.Table) -> Bools:
    """The rows that equal an earlier one in every column."""
    rows = np.arange(len(cells))
    # Most rows are told apart by a few columns, and the rest then cost little.
    for width in (1, 4, 12, cells.num_columns):
        if not len(rows):
            break
        group = np.zeros(len(rows), dtype=np.int64)
        for column in cells.columns[:width]:
            codes = _codes(column.take(rows))
            group = _codes(pa.chunked_array([group * (codes.max() + 1) + codes]))
        shared = np.bincount(group)[group] > 1
        rows, group = rows[shared], group[shared]
    copies = np.zeros(len(cells), dtype=bool)
    copies[np.delete(rows, np.unique(group, return_index=True)[1]) if len(rows) else rows] = True
    return copies


def loaded_twice(copies: Bools) -> Iterator[Finding]:
    if count := int(copies.sum()):
        message = f"{show_count(count)} rows equal an earlier one in every column, and count once."
        yield Finding.repaired(FindingCode.DUPLICATE_ROWS, message, count)


def copied_rows(values: pa.Table) -> Iterator[Finding]:
    """Rows that no id shows to be one, and that are alike far more often than by chance."""
    if len(values) < SMALLEST_COUNT or not values.num_columns:
        return
    step = len(values) // _SAMPLE + 1
    sample = values.take(np.arange(0, len(values), step))
    alike = np.array([((np.bincount(_codes(c)) / len(sample)) ** 2).sum() for c in sample.columns])
    order = np.argsort(alike)
    # Columns depend on each other, so only the four most telling ones count toward chance.
    by_chance = len(values) ** 2 / 2 * alike[order[:4]].prod()
    if 10 * by_chance > len(values):
        return
    count = int(later_copies(values.select(order.tolist())).sum())
    if count > max(10 * by_chance, _MAX_ALIKE * len(values), SMALLEST_COUNT):
        yield Finding.blocking(
            FindingCode.COPIED_ROWS,
            f"{show_count(count)} rows equal an earlier one in all but their ids, which chance "
            "does not explain. Copies on both sides of a split make a model look better than it "
            "is. Remove them, or name what they share as `data.subject`.",
            count,
        )


def _codes(column: pa.ChunkedArray) -> np.ndarray:
    cells = column.combine_chunks()
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    if pa.types.is_nested(cells.type) or pa.types.is_null(cells.type):
        cells = pa.array(list(map(str, cells.to_pylist())), pa.string())
    return np.asarray(cells.dictionary_encode(null_encoding="encode").indices, dtype=np.int64)
