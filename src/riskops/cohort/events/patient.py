"""What a caller says about a patient, beside the events."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from riskops.core.arrays import Bools
from riskops.core.errors import DataError, did_you_mean
from riskops.core.names import name_key
from riskops.core.sex import parse_sex
from riskops.core.timestamps import DAY, FOREVER
from riskops.sources.requests import read_time
from riskops.sources.tables.columns import Column, read_column
from riskops.sources.tables.formats import cell_text
from riskops.sources.tables.raw import RawTable
from riskops.spec.data import FileOptions

Patient = Mapping[str, Any]

TRAIT_FIELDS = {"age": "birth", "sex": "sex", "race": "race", "ethnicity": "ethnicity"}
"""The field that each of the given variables comes from."""


def read_patient(
    patient: Patient, time: int, facts: Sequence[Column], required: set[str]
) -> tuple[pa.Table, dict[str, pa.Array], dict[str, Bools]]:
    """A row of `IndexTimes` for the patient, their facts, and the inputs that were not sent."""
    single = {name: v for name, v in patient.items() if not isinstance(v, list | dict)}
    sent = {name_key(name): v if v is None else cell_text(v) for name, v in single.items()}
    absent = {}
    for variable, name in (TRAIT_FIELDS | {column.name: column.name for column in facts}).items():
        if name_key(name) not in sent:
            if variable in required:
                raise DataError(f"The patient has no field `{name}`.{did_you_mean(name, single)}")
            absent[variable] = np.ones(1, dtype=bool)
    sex = sent.get("sex")
    if sex is not None and not parse_sex(sex):
        raise DataError("`sex` must be female, male or null.")

    def start(name: str) -> int | None:
        if (stated := sent.get(name)) is None:
            return None
        moment = read_time(stated, f"`{name}`")
        return moment if (moment + 1) % DAY else moment + 1 - DAY

    period_start = start("observed_from")
    times = {"subject": 0, "t": time, "birth": start("birth"), "death": FOREVER}
    times["period_start"] = -FOREVER if period_start is None else period_start
    words = {name: sent.get(name) for name in ("race", "ethnicity")}
    words["sex"] = sex and parse_sex(sex)
    row = pa.table(
        {name: pa.array([value], pa.int64()) for name, value in times.items()}
        | {name: pa.array([value], pa.string()) for name, value in words.items()}
    )
    cells = {c.name: pa.array([sent.get(name_key(c.name))], pa.string()) for c in facts}
    raw = RawTable(pa.table(cells), "The request")
    return row, {c.name: read_column(raw, c, FileOptions()) for c in facts}, absent
