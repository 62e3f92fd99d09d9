"""Reading an event's number: units, plausible ranges, coded results and results such as `>6`."""

from collections.abc import Mapping

import pyarrow as pa

from riskops.cohort.events.plan import CodeSet
from riskops.core.sql import literal

IMPLAUSIBLE, BOUNDED, WORDED = 1, 2, 3
"""Why an event that has a result has no value."""
VALUE_RULES = dict.fromkeys(("factor", "addend", "low", "high"), pa.float64()) | {
    "takes_limit": pa.bool_()
}
_ANY = (-1e300, 1e300)


def unit_key(unit: str) -> str:
    return "".join(unit.casefold().split()).replace("μ", "u")


def conversions(concept: CodeSet) -> dict[str, tuple[float, float]]:
    """The factor and addend for each unit that is understood. No unit means the concept's own."""
    stated = {
        unit_key(u): c if isinstance(c, tuple) else (c, 0.0) for u, c in concept.convert.items()
    }
    return {"": (1.0, 0.0), unit_key(concept.unit or ""): (1.0, 0.0)} | stated


def conversion(concept: CodeSet | None, unit: str) -> tuple[float | bool | None, ...]:
    """`VALUE_RULES` for one code. Without a concept, its numbers are not read."""
    if concept is None:
        return None, None, None, None, False
    factors = conversions(concept).get(unit_key(unit) if concept.unit else "", (None, None))
    takes_limit = None if concept.bounded is None else concept.bounded == "limit"
    return *factors, *(concept.plausible or _ANY), takes_limit


def is_bounded_sql(text: str) -> str:
    return f"(({text})[1] IN ('<', '>', '≤', '≥'))"


def value_sql(
    raw: str, text: str | None, results: Mapping[int, Mapping[str, float]]
) -> tuple[str, str]:
    """An event's value and its fault. `results` holds the coded results of each `reading`."""
    if text:
        limit = f"try_cast(ltrim({text}, '<>≤≥= ') AS DOUBLE)"
        limit = f"CASE WHEN takes_limit THEN {limit} END"
        raw = f"CASE WHEN {is_bounded_sql(text)} THEN {limit} ELSE {raw} END"
    number = f"({raw} * factor + addend)"
    coded = " ".join(
        f"WHEN reading = {reading} AND lower(trim({text})) = {literal(word.lower())} "
        f"THEN {value!r}::DOUBLE"
        for reading, words in results.items()
        for word, value in words.items()
    )
    if text and coded:
        number = f"CASE {coded} ELSE {number} END"
    faults = f"WHEN {number} NOT BETWEEN low AND high THEN {IMPLAUSIBLE}"
    if text:
        faults += f""" WHEN factor IS NULL OR {number} IS NOT NULL OR {text} IS NULL THEN NULL
            WHEN NOT {is_bounded_sql(text)} THEN {WORDED} WHEN takes_limit IS NULL THEN {BOUNDED}"""
    return (
        f"CASE WHEN {number} BETWEEN low AND high THEN {number} END",
        f"(CASE {faults} END)::TINYINT",
    )
