"""Reading an event's number: units, plausible ranges, coded results and results such as `>6`."""

import re
from collections.abc import Mapping
from enum import IntEnum, auto

import pyarrow as pa

from riskops.cohort.checks.placeholders import NINES, UNLEARNT
from riskops.cohort.events.plan import CodeSet
from riskops.core.sql import literal
from riskops.sources.events import Code


class Fault(IntEnum):
    """Why an event has no value, no end or no time."""

    IMPLAUSIBLE = auto()
    BOUNDED = auto()
    WORDED = auto()
    PLACEHOLDER = auto()
    IMPOSSIBLE_END = auto()
    IMPOSSIBLE_TIME = auto()


VALUE_RULES = dict.fromkeys(
    ("factor", "addend", "low", "high", "usual_low", "usual_high", "coded"), pa.float64()
) | {"takes_limit": pa.bool_()}
_ANY = (-1e300, 1e300)
_SAME_UNITS = {
    spelling: spellings[0]
    for spellings in [
        ("10*3/ul", "10*9/l", "k/ul", "10*3/mm3", "k/mm3", "thou/ul", "x10*3/ul", "x10*9/l"),
        ("10*6/ul", "10*12/l", "m/ul", "x10*6/ul", "x10*12/l"),
        ("u/l", "iu/l"),
        ("/min", "bpm", "{beats}/min", "beats/min", "{breaths}/min", "breaths/min"),
        ("kg/m2", "kg/m*2"),
        ("ng/ml", "ug/l"),
        ("pg/ml", "ng/l"),
    ]
    for spelling in spellings
}


def unit_key(unit: str) -> str:
    """What two spellings of a unit share, such as UCUM's `mm[Hg]` and `mmHg`."""
    key = re.sub(r"[\s\[\]]", "", unit.casefold()).replace("μ", "u").replace("^", "*")
    return _SAME_UNITS.get(key, key)


def conversions(concept: CodeSet) -> dict[str, tuple[float, float]]:
    """The factor and addend for each unit that is understood. No unit means the concept's own."""
    stated = {
        unit_key(u): c if isinstance(c, tuple) else (c, 0.0) for u, c in concept.convert.items()
    }
    return {"": (1.0, 0.0), unit_key(concept.unit or ""): (1.0, 0.0)} | stated


def conversion(concept: CodeSet | None, code: Code) -> tuple[float | bool | None, ...]:
    """`VALUE_RULES` for one code. Without a concept, its numbers are not read."""
    if concept is None:
        return None, None, None, None, None, None, None, False
    factors = conversions(concept).get(unit_key(code.unit) if concept.unit else "", (None, None))
    takes_limit = None if concept.bounded is None else concept.bounded == "limit"
    results = {word.casefold(): number for word, number in concept.results.items()}
    own = (name.casefold() for name in (code.answer_code, *code.names))
    coded = next((results[name] for name in own if name in results), None)
    return *factors, *(concept.plausible or _ANY), *(concept.usual or UNLEARNT), coded, takes_limit


def is_bounded_sql(text: str) -> str:
    return f"(({text})[1] IN ('<', '>', '≤', '≥'))"


def number_sql(has_text: bool, results: Mapping[int, Mapping[str, float]]) -> str:
    """An event's number, from its `raw` one and its `text`.

    `results` holds the coded results of each `reading`.
    """
    if not has_text:
        return "coalesce(coded, raw * factor + addend)"
    before_unit = r"regexp_extract(text, '^\W+?(\d+(\.\d+)?) ?[[:alpha:]%]', 1)"
    limit = f"""coalesce(try_cast(ltrim(text, '<>≤≥= ') AS DOUBLE), raw,
        try_cast({before_unit} AS DOUBLE))"""
    limit = f"CASE WHEN takes_limit THEN {limit} END"
    number = f"CASE WHEN {is_bounded_sql('text')} THEN {limit} ELSE raw END * factor + addend"
    worded = " ".join(
        f"WHEN reading = {reading} AND lower(trim(text)) = {literal(word.lower())} "
        f"THEN {value!r}::DOUBLE"
        for reading, words in results.items()
        for word, value in words.items()
    )
    return f"CASE WHEN coded IS NOT NULL THEN coded {worded} ELSE {number} END"


def value_faults_sql(has_text: bool) -> str:
    """The `WHEN` clauses that give a `number`'s fault."""
    nines = ", ".join(repr(value) for value in NINES if value > 0)
    is_nines = f"""CASE WHEN abs(raw) BETWEEN 99 AND 1e12 THEN
        CASE WHEN floor(abs(raw))::BIGINT % 100 = 99
        THEN list_contains([{nines}]::DOUBLE[], abs(raw)) END END"""
    faults = f"""WHEN number NOT BETWEEN usual_low AND usual_high AND {is_nines}
        THEN {Fault.PLACEHOLDER} WHEN number NOT BETWEEN low AND high THEN {Fault.IMPLAUSIBLE}"""
    if has_text:
        faults += f""" WHEN factor IS NULL OR number IS NOT NULL OR text IS NULL THEN NULL
            WHEN takes_limit OR NOT {is_bounded_sql("text")} THEN {Fault.WORDED}
            WHEN takes_limit IS NULL THEN {Fault.BOUNDED}"""
    return faults
