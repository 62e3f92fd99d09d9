"""A dataset from patient records as one Arrow file: columns for its rows, and JSON for the rest."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from riskops.cohort.attrition import AttritionStep
from riskops.cohort.dataset import DataMark, Dataset, Rows
from riskops.cohort.events.plan import EventsPlan
from riskops.cohort.plan import Feature, Membership
from riskops.core.findings import Finding
from riskops.core.frozen import Frozen
from riskops.stats.outcomes import Outcomes

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_KEY = b"riskops"


class _Header(Frozen):
    plan: EventsPlan
    attrition: tuple[AttritionStep, ...]
    findings: tuple[Finding, ...]
    queries: tuple[str, ...]
    marks: tuple[DataMark, ...]
    variables: tuple[str, ...]
    parts: tuple[str, ...]
    coded: tuple[Feature, ...] | None
    window: float
    timed: bool


def write_dataset(dataset: Dataset, file: Path) -> None:
    rows, outcomes = dataset.rows, dataset.outcomes
    columns = {
        "id": rows.id,
        "subject": rows.subject,
        "index_time": rows.index_time,
        "reason": rows.membership.reason,
        "in_cohort": rows.membership.in_cohort,
        "status": outcomes.status,
        "follow_up": outcomes.time,
    }
    columns |= {f"part.{name}": part for name, part in dataset.parts.items()}
    columns |= {f"value.{name}": rows.values[name] for name in rows.values.column_names}
    if dataset.coded:
        matrix = dataset.coded[1]
        offsets = matrix.indptr.astype(np.int64)
        columns["codes"] = pa.LargeListArray.from_arrays(offsets, matrix.indices)
        columns["counts"] = pa.LargeListArray.from_arrays(offsets, matrix.data)
    header = _Header.model_construct(
        **{n: getattr(dataset, n) for n in ("plan", "attrition", "findings", "queries", "marks")},
        variables=tuple(dataset.variables.column_names),
        parts=tuple(dataset.parts),
        coded=dataset.coded[0] if dataset.coded else None,
        window=outcomes.window,
        timed=outcomes.timed,
    )
    table = pa.table(columns, metadata={_KEY: header.model_dump_json()})
    with pa.ipc.new_file(str(file), table.schema) as output:
        output.write_table(table)


def read_dataset(file: Path) -> Dataset:
    """Raises OSError or ValueError if the file is absent or damaged."""
    with pa.OSFile(str(file)) as stream:
        table = pa.ipc.open_file(stream).read_all()
    header = _Header.model_validate_json(table.schema.metadata[_KEY])
    names = [name for name in table.column_names if name.startswith("value.")]
    values = table.select(names).rename_columns([name.removeprefix("value.") for name in names])
    id_, subject, time, reason, inside = (table.column(i).combine_chunks() for i in range(5))
    coded, sparse = None, None
    if header.coded:
        coded = header.coded, _matrix(table, len(header.coded))
        sparse = header.plan.sparse_features(*coded)
    status, follow_up = (np.array(table[name]) for name in ("status", "follow_up"))
    return Dataset(
        plan=header.plan,
        rows=Rows(id_, subject, time, values, Membership(reason, inside), sparse),
        outcomes=Outcomes(status, follow_up, header.window, header.timed),
        attrition=header.attrition,
        variables=values.select(list(header.variables)),
        parts={name: np.array(table[f"part.{name}"]) for name in header.parts},
        queries=header.queries,
        findings=header.findings,
        marks=header.marks,
        coded=coded,
    )


def _matrix(table: pa.Table, width: int) -> "csr_array":
    from scipy.sparse import csr_array

    codes, counts = (table[name].combine_chunks() for name in ("codes", "counts"))
    parts = (np.array(part) for part in (counts.values, codes.values, codes.offsets))
    return csr_array(tuple(parts), shape=(len(table), width))
