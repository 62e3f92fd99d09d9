"""Writing made-up records as OMOP 5.4, with a small vocabulary of their own."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskops.core.arrays import Ints
from riskops.core.timestamps import DAY
from riskops.sources.adapters.omop.tables import TABLES
from riskops.sources.adapters.omop.vocabulary import COMMON, LOCAL_IDS
from riskops.sources.events import SYNTHETIC
from riskops.synthetic.catalogue import catalogue
from riskops.synthetic.chart import Chart

RACES = (8527, 8516, 8515)
_EHR = 32817
_ATC_LEVELS = {1: "ATC 1st", 3: "ATC 2nd", 4: "ATC 3rd", 5: "ATC 4th", 7: "ATC 5th"}
_PARTS = {
    "visit": {"discharged_to_source_value": "text"},
    "measurement": {"value_as_number": "value", "range_low": "low", "range_high": "high"},
    "observation": {"value_as_string": "text", "value_as_number": "value"},
}


def atc_classes() -> dict[str, list[str]]:
    """Each drug's code, and the classes above it."""
    drugs = catalogue().drugs.values()
    return {drug.code: [f"ATC/{drug.atc[:length]}" for length in _ATC_LEVELS] for drug in drugs}


def concept_ids() -> dict[str, int]:
    """The catalogue's codes come first, in order."""
    codes = dict.fromkeys(
        [
            *catalogue().terms,
            *(c for each in atc_classes().values() for c in each),
            *catalogue().unused,
        ]
    )
    common = {term.full_code: id_ for id_, term in COMMON.items()}
    return {code: LOCAL_IDS + i for i, code in enumerate(codes)} | common


def vocabulary_tables() -> Iterator[tuple[str, pa.Table]]:
    ids, concepts = concept_ids(), []
    for code, id_ in ids.items():
        vocabulary, own = code.split("/")
        domain, name = catalogue().terms.get(
            code, ("drug" if vocabulary == "ATC" else vocabulary, own)
        )
        classes = {"ATC": _ATC_LEVELS.get(len(own)), "RxNorm": "Ingredient"}
        concepts.append(
            {
                "concept_id": id_,
                "concept_name": COMMON[id_].name if id_ in COMMON else name.replace("_", " "),
                "domain_id": domain.title(),
                "vocabulary_id": vocabulary,
                "concept_class_id": classes.get(vocabulary, domain.title()),
                "concept_code": own,
            }
        )
    pairs = [(id_, id_) for id_ in ids.values()]
    pairs += [(ids[above], ids[code]) for code, each in atc_classes().items() for above in each]
    names = ["ancestor_concept_id", "descendant_concept_id"]
    yield "concept", pa.Table.from_pylist(concepts)
    yield "concept_ancestor", pa.table(list(map(list, zip(*pairs, strict=True))), names=names)
    yield "cdm_source", pa.table({"cdm_source_name": [SYNTHETIC], "cdm_version": ["5.4"]})


def _dates(days: np.ndarray) -> pa.Array:
    return pa.array(days.astype(np.int32), pa.date32())


def _stamps(stem: str, times: Ints) -> dict[str, pa.Array]:
    stamps = np.where((times + 1) % DAY, times, times + 1 - DAY)
    return {
        f"{stem}_date": _dates(times // DAY),
        f"{stem}_datetime": pa.array(stamps, pa.timestamp("us")),
    }


def omop_tables(chart: Chart, person: Ints) -> Iterator[tuple[str, pa.Table]]:
    """`person` holds each patient's id."""
    people, terms = chart.people, catalogue().terms
    birth, dead = _dates(people.birth), np.isfinite(people.death)
    personal: dict[str, dict[str, Any]] = {
        "person": {
            "gender_concept_id": np.where(people.fixed["male"], 8507, 8532),
            "year_of_birth": pc.year(birth),
            "month_of_birth": pc.month(birth),
            "day_of_birth": pc.day(birth),
            "race_concept_id": np.take(RACES, people.race),
            "ethnicity_concept_id": np.where(people.hispanic, 38003563, 38003564),
        },
        "observation_period": {
            "observation_period_id": person,
            "observation_period_start_date": _dates(people.entry),
            "observation_period_end_date": _dates(people.exit),
        },
    }
    yield from ((name, pa.table({"person_id": person} | each)) for name, each in personal.items())
    yield "death", pa.table({"person_id": person[dead], "death_date": _dates(people.death[dead])})
    events, ids = chart.events(), np.array(list(concept_ids().values()))
    domains = np.array([domain for domain, _ in terms.values()])
    units = pa.array([catalogue().unit(code, people.site) for code in terms])
    first_id = person[0] * 10_000
    for table in (table for table in TABLES if table.domain in domains):
        rows = events.filter((domains == table.domain)[events["code"].to_numpy()])
        visit, code = rows["visit"].to_numpy(), rows["code"].to_numpy()
        columns = {
            f"{table.name}_id": first_id + np.arange(len(rows)),
            "person_id": person[chart.patient[visit]],
            **dict.fromkeys(table.concept_columns, ids[code]),
            **_stamps(table.start, rows["time"].to_numpy()),
            f"{table.domain}_type_concept_id": np.full(len(rows), _EHR, np.int32),
            "visit_occurrence_id": first_id + visit,
            **{name: rows[part] for name, part in _PARTS.get(table.domain, {}).items()},
        }
        if table.domain in ("visit", "drug"):
            columns |= _stamps(str(table.end), rows["end"].to_numpy())
        if table.domain == "measurement":
            columns["unit_source_value"] = units.take(code)
        yield table.name, pa.table(columns)
