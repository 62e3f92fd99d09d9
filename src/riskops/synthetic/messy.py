"""The same records as real exports hold them. Each fault has one right reading: the tidy one."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskops.core.timestamps import DAY
from riskops.sources.adapters.omop.vocabulary import LOCAL_IDS
from riskops.synthetic.omop import concept_ids
from riskops.synthetic.population import STARTS

ZONE = "America/Phoenix"
"""It has no summer time, so every time on its clock is one instant."""

Spoiler = Callable[[str, pa.Table, np.random.Generator], pa.Table]
"""From a table's name and its tidy rows to its messy ones."""

_INPATIENT, _HOSPITAL, _INTENSIVE_CARE = 9201, 8717, 32037
_STANDARD = {
    "ICD10CM/I10": ["59621000"],
    "ICD10CM/E11.9": ["44054006"],
    "ICD10CM/E11.22": ["44054006", "709044004"],
    "ICD10CM/E66.9": ["414916001"],
    "ICD10CM/E78.5": ["55822004"],
    "ICD10CM/I48.91": ["49436004"],
    "ICD10CM/I50.9": ["84114007"],
    "ICD10CM/I63.9": ["432504007"],
    "ICD10CM/J44.9": ["13645005"],
    "ICD10CM/N18.9": ["709044004"],
}
"""SNOMED's codes for some diagnoses. One has two."""
_SNOMED_IDS = {
    code: LOCAL_IDS + 100_000 + i
    for i, code in enumerate(dict.fromkeys(c for each in _STANDARD.values() for c in each))
}
_EVENTS = ("_occurrence", "_exposure", "measurement", "observation", "data")


def _with(table: pa.Table, **columns: object) -> pa.Table:
    for name, cells in columns.items():
        place = table.column_names.index(name)
        full = np.full(len(table), cells) if np.isscalar(cells) else cells
        table = table.set_column(place, name, pa.chunked_array([full]).cast(table[name].type))
    return table


def _some(table: pa.Table, share: float, rng: np.random.Generator) -> pa.Table:
    return table.filter(rng.random(len(table)) < share)


def standard_concepts(name: str, table: pa.Table, rng: np.random.Generator) -> pa.Table:
    """The ICD code is only the source's, and a row stands for each concept that it maps to."""
    if name == "concept":
        rows = [
            {"concept_id": id_, "vocabulary_id": "SNOMED", "concept_code": code}
            | {"concept_name": code, "domain_id": "Condition"}
            for code, id_ in _SNOMED_IDS.items()
        ]
        return pa.concat_tables([table, pa.Table.from_pylist(rows, table.schema)])
    if name != "condition_occurrence":
        return table
    ids, own = concept_ids(), table["condition_concept_id"]
    pieces = [table.filter(pc.invert(pc.is_in(own, pa.array([ids[icd] for icd in _STANDARD]))))]
    for icd, codes in _STANDARD.items():
        rows = table.filter(pc.equal(own, ids[icd]))
        for place, code in enumerate(codes):
            key = rows["condition_occurrence_id"].to_numpy() * (-1 if place else 1)
            mapped = {"condition_concept_id": _SNOMED_IDS[code], "condition_occurrence_id": key}
            pieces.append(_with(rows, **mapped))
    return pa.concat_tables(pieces)


def visit_hierarchy(name: str, table: pa.Table, rng: np.random.Generator) -> pa.Table:
    """Some stays are coded beneath "inpatient", and some hold a stay in intensive care."""
    if name != "visit_occurrence":
        return table
    kind = table["visit_concept_id"].to_numpy()
    start, end = (
        table[f"visit_{e}_datetime"].cast(pa.int64()).to_numpy() for e in ("start", "end")
    )
    is_long = (kind == _INPATIENT) & (end - start > 4 * DAY) & (rng.random(len(kind)) < 0.3)
    nested = _with(
        table.filter(is_long),
        visit_occurrence_id=-table["visit_occurrence_id"].to_numpy()[is_long],
        visit_concept_id=_INTENSIVE_CARE,
        visit_source_concept_id=0,
        visit_start_datetime=start[is_long] + DAY,
        visit_start_date=(start[is_long] // DAY + 1).astype(np.int32),
        visit_end_datetime=end[is_long] - DAY,
        visit_end_date=(end[is_long] // DAY - 1).astype(np.int32),
    )
    kind = np.where((kind == _INPATIENT) & (rng.random(len(kind)) < 0.4), _HOSPITAL, kind)
    return pa.concat_tables(
        [_with(table, visit_concept_id=kind, visit_source_concept_id=0), nested]
    )


def placeholders(name: str, table: pa.Table, rng: np.random.Generator) -> pa.Table:
    """Observation that goes on ends in 2099, and a test that failed has the result 9999999."""
    if name == "observation_period":
        end = table["observation_period_end_date"].cast(pa.int32()).to_numpy()
        far = np.datetime64("2099-12-31").astype(np.int32)
        return _with(table, observation_period_end_date=np.where(end == STARTS[-1] - 1, far, end))
    value = {"measurement": "value_as_number", "data": "numeric_value"}.get(name)
    if not value:
        return table
    failed = _with(_some(table.filter(table[value].is_valid()), 0.02, rng), **{value: 9_999_999})
    return pa.concat_tables([table, failed])


def duplicates(name: str, table: pa.Table, rng: np.random.Generator) -> pa.Table:
    """A load that was run again."""
    is_loaded = name.endswith(_EVENTS) or name == "person"
    return pa.concat_tables([table, _some(table, 0.05, rng)]) if is_loaded else table


def zones(name: str, table: pa.Table, rng: np.random.Generator) -> pa.Table:
    """Times are in UTC, while dates stay the hospital's."""
    for place, field in enumerate(table.schema):
        if pa.types.is_timestamp(field.type):
            instants = pc.assume_timezone(table[place], ZONE).cast(pa.timestamp("us", "UTC"))
            table = table.set_column(place, field.name, instants)
    return table


FAULTS: tuple[Spoiler, ...] = (standard_concepts, visit_hierarchy, placeholders, duplicates, zones)


def spoilt(
    tables: Iterable[tuple[str, pa.Table]], faults: Iterable[Spoiler], rng: np.random.Generator
) -> Iterator[tuple[str, pa.Table]]:
    for name, table in tables:
        for fault in faults:
            table = fault(name, table, rng)
        yield name, table


def numbered_parts(name: str, table: pa.Table, shard: int) -> Iterator[tuple[str, pa.Table]]:
    """A table's files as BigQuery names them, without their ending."""
    half = len(table) // 2
    for part, rows in enumerate((table.slice(0, half), table.slice(half))):
        yield f"{name}_{2 * shard + part:012}", rows
