"""Guessing how a folder's records are laid out, for a first draft of a spec."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from riskops.core.errors import DataError
from riskops.core.expressions import as_expression
from riskops.core.masking import is_small
from riskops.core.names import name_key
from riskops.core.settings import Settings
from riskops.core.sql import literal
from riskops.sources.adapters import open_source
from riskops.sources.tables.columns import infer_column
from riskops.sources.tables.raw import RawTable, read_pieces
from riskops.spec.data import SOURCES, FileOptions, RecordsData

_STAY = re.compile(r"stay|admi|inpatient|hospitali[sz]|visit|encounter")
_STAY_CODES = ("HOSPITAL_ADMISSION//", "Visit/IP", "Visit/ERIP")
_DISCHARGE_CODES = ("HOSPITAL_DISCHARGE//",)
_PARTS = {
    "subject": r"mrn|(patient|subject|person|member|pat|pt)_?(id|nbr|no|number|key)?",
    "birth": r".*(dob|birth|born).*",
    "death": r".*(dod|death|died|deceased).*",
    "sex": r"sex|gender",
    "race": r"race",
    "ethnicity": r"ethnicity",
    "end": r"(.*_)?(end|stop|disch|outtime).*",
    "known": r"(.*_)?(resulted|result_?(time|date)|reported|verified|storetime).*",
    "code": r"(.*_)?(code|cd|icd\d*|loinc|itemid|test|drug|medication|diagnosis|procedure)(_name)?",
    "value": r"(.*_)?(value|result|valuenum)",
    "unit": r"(.*_)?(units?|uom)|valueuom",
}


@dataclass(frozen=True)
class RecordsSurvey:
    """Holds column names and common codes, never a patient's own value."""

    stay: list[str]
    traits: list[str]
    discharge: list[str] = field(default_factory=list)
    patients: dict[str, str] = field(default_factory=dict)
    events: list[dict[str, str]] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)


def survey_events(key: str, location: Path) -> RecordsSurvey:
    """Of records in a standard format, which the spec states under `key`."""
    data = SOURCES[key].model_validate({key: str(location), "observed_until": "last_event"})
    assert isinstance(data, RecordsData)
    with open_source(data, Settings.resolve(None)) as source:
        common = [code for code in source.codes if not is_small(code.events)]
    names = {name for code in common for name in code.names}

    def present(starts: tuple[str, ...]) -> list[str]:
        return [f"{s}*" for s in starts if any(name.startswith(s) for name in names)]

    visits = sorted(code.code for code in common if code.domain == "visit")
    return RecordsSurvey(
        stay=present(_STAY_CODES) or visits or ["CODE"],
        discharge=present(_DISCHARGE_CODES),
        traits=["age", "sex"],
    )


def survey_exports(
    files: list[Path], options: FileOptions, locate: Callable[[Path], str]
) -> RecordsSurvey:
    """Of the user's own tables. `locate` gives a file's path as the spec should state it."""
    patients: dict[str, str] = {}
    events, unused, stays = [], [], []
    for file in files:
        raw = next((piece for piece in read_pieces(file, options) if len(piece.cells)), None)
        parts = _parts(raw, options) if raw else {}
        stem, own = file.name.split(".")[0], options.model_dump(exclude_defaults=True)
        if "subject" in parts and ("birth" in parts or "sex" in parts) and not patients:
            keys: tuple[str, ...] = ("subject", "birth", "death", "sex", "race", "ethnicity")
            patients = {"table": locate(file)} | {k: parts[k] for k in keys if k in parts} | own
        elif "subject" in parts and "time" in parts:
            if "end" in parts and _STAY.search(stem.lower()):
                parts |= {"code": literal(stem), "domain": "visit"}
                stays.append(stem)
            parts.setdefault("code", literal(stem))
            keys = ("subject", "time", "end", "known", "code", "value", "unit", "domain")
            events.append({"table": locate(file)} | {k: parts[k] for k in keys if k in parts} | own)
        else:
            unused.append(file.name)
    if not events:
        raise DataError(
            f"No table in {files[0].parent} has both a patient's id and a time, and it is neither "
            "OMOP nor MEDS. Name one table, or see `data.events` in the manual."
        )
    traits = [trait for trait, part in (("age", "birth"), ("sex", "sex")) if part in patients]
    return RecordsSurvey(stays or ["CODE"], traits, [], patients, events, unused)


def _parts(raw: RawTable, options: FileOptions) -> dict[str, str]:
    """The column, as an expression, for each part that a name and a kind suggest."""
    names = raw.cells.column_names
    times = [name for name in names if _holds_times(raw, name, options)]
    parts = {}
    for part, pattern in _PARTS.items():
        is_time = part in ("birth", "death", "end", "known")
        fitting = (name for name in names if (name in times) == is_time)
        if found := next((n for n in fitting if re.fullmatch(pattern, name_key(n))), None):
            parts[part] = found
    if "birth" in parts and "subject" not in parts and (own := raw.find("id")):
        parts["subject"] = own
    free = [name for name in times if name not in parts.values()]
    if time := free[0] if free else parts.pop("known", None):
        parts["time"] = time
    return {part: as_expression(name) for part, name in parts.items()}


def _holds_times(raw: RawTable, name: str, options: FileOptions) -> bool:
    """An empty column counts if its name is that of a date of death."""
    try:
        kind = infer_column(raw, name, options, categorical=False).kind
    except DataError:
        return bool(re.search(r"date|time|dob|dod", name_key(name)))
    is_empty = not any(raw.column(name).unique().to_pylist()) if kind == "number" else False
    return kind == "time" or (is_empty and bool(re.fullmatch(_PARTS["death"], name_key(name))))
