"""What a column holds, decided from all of its cells, and reading cells as that kind."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field

from riskops.core.errors import DataError
from riskops.core.frozen import Frozen
from riskops.core.masking import show_shape
from riskops.sources.tables.cells import (
    DOUBTFUL_WORDS,
    NULL_WORDS,
    OFFSET,
    AmbiguousCellsError,
    hides_decimal_mark,
    missing_days,
    parse_booleans,
    parse_numbers,
    parse_times,
    without_missing,
)
from riskops.sources.tables.levels import common_spellings, respelt
from riskops.sources.tables.raw import RawTable
from riskops.spec.data import BoundedRule, FileOptions

ColumnKind = Literal["number", "boolean", "time", "text"]

ARROW_TYPES: dict[ColumnKind, pa.DataType] = {
    "number": pa.float64(),
    "boolean": pa.bool_(),
    "time": pa.timestamp("us"),
    "text": pa.string(),
}
_PARSERS: dict[ColumnKind, Callable[..., pa.Array]] = {
    "number": parse_numbers,
    "boolean": parse_booleans,
    "time": parse_times,
}
INVISIBLE = " \u200b\u200e\u200f\u2060\ufeff"
_NOUNS = {"number": "a number", "boolean": "yes or no", "time": "a date"}
_WHOLE = r"^-?(0|[1-9]\d{0,14})(\.0)?$"
_QUANTITY = r"^[$€£]?[-+]?[\d.,\pZ]*\d(\pZ?[%$€£]|\pZ[\pL/]{1,8})?$"
_BOUND = r"^[<>≤≥]=? ?[\d.,]+$"
_BOUND_SIGN = r"^[<>≤≥]=? ?([-+]?[\d.,]+)$"
_SPELT = r"^(0\d+(\.\d+)?|\d+\.\d*0|\d+[eE]\d+)$"
_PADDED = r"^(-?\d+)(?:[.,]00?)?$"
_CODE = r"^0\d+$|^0\d+\.\d|^-?\d{16,}$"


class Column(Frozen):
    name: str
    kind: ColumnKind
    words: tuple[str, str] | None = None
    """How the source spells false and true."""
    spelt: bool = False
    """Whether it holds codes that would change on their way through a number, as 0389 does."""
    levels: tuple[str, ...] | None = None
    """How its common levels are spelt, whatever their case in a cell. None for ids and codes."""
    rare_levels: tuple[str, ...] = Field((), exclude=True)
    """The same for those that too few rows share for them to be stored."""
    named: tuple[str, ...] = ()
    """Words such as NA that the spec tests it for, and so are never missing."""
    bounded: BoundedRule | None = None
    decimal: Literal[","] | None = None
    """Set if a point grouped thousands here, which a few rows may not show."""

    def lost_spelling(self) -> DataError:
        return DataError(
            f"`{self.name}` holds codes whose zeros matter, as in 0389 or 250.10. Give it as "
            "text, not as a number; in pandas, read it with `dtype=str`."
        )


def infer_column(
    raw: RawTable,
    name: str,
    options: FileOptions,
    categorical: bool,
    bounded: BoundedRule | None = None,
) -> Column:
    """The narrowest kind that fits every cell. Codes are text unless all are whole numbers."""
    cells = raw.column(name)
    kind = _native_kind(cells.type)
    if kind == "number" and categorical:
        kind = None
    if kind:
        return Column(name=name, kind=kind, bounded=bounded if kind == "number" else None)
    values, positions = _distinct(raw, name, options)
    stated = without_missing(values).drop_null()

    def text() -> Column:
        spelt = bool(pc.any(pc.match_substring_regex(values, _SPELT)).as_py())
        common, rare = common_spellings(values, positions)
        return Column(name=name, kind="text", spelt=spelt, levels=common, rare_levels=rare)

    if categorical:
        whole = len(stated) and pc.all(pc.match_substring_regex(stated, _WHOLE)).as_py()
        is_named = any(word in options.keep for word in values.to_pylist()) if whole else False
        return Column(name=name, kind="number") if whole and not is_named else text()
    if pc.any(pc.match_substring_regex(stated, _CODE)).as_py():
        return text()
    numbers = _unbounded(stated, bounded)
    if parse_cells("number", numbers, raw, name, options, words=False).null_count <= (
        numbers.null_count
    ):
        has_commas = _file_mark(numbers, raw, name, options) == ","
        return Column(
            name=name, kind="number", bounded=bounded, decimal="," if has_commas else None
        )
    answers = parse_booleans(stated, options)
    if not answers.null_count and len(answers.unique()) == 2:
        no, yes = (pc.min(stated.filter(pc.equal(answers, b))).as_py() for b in (False, True))
        return Column(name=name, kind="boolean", words=(no, yes))
    is_time = not parse_cells("time", stated, raw, name, options).null_count
    return Column(name=name, kind="time") if is_time else text()


def read_column(raw: RawTable, column: Column, options: FileOptions) -> pa.Array:
    """A column's cells as its kind. A cell that is not of that kind is an error."""
    cells, kind = raw.column(column.name), column.kind
    if getattr(cells.type, "tz", None):
        if options.missing:
            in_utc = cells.cast(pa.timestamp("us"), False).cast(pa.date32())
            cells = pc.if_else(pc.is_in(in_utc, missing_days(options)), None, cells)
        cells = pc.local_timestamp(
            cells.cast(pa.timestamp("us", options.time_zone or "UTC"), False)
        )
        raw = replace(raw, cells=pa.table({column.name: cells}))
    if cells.type != pa.float32() and _native_kind(cells.type) == kind and not options.missing:
        if kind != "number":
            return cells.cast(ARROW_TYPES[kind], safe=False)
        numbers = cells.cast(pa.float64(), safe=False)
        if not pc.any(pc.is_inf(numbers)).as_py():
            return pc.if_else(pc.is_nan(numbers), None, numbers)
    values, positions = _distinct(raw, column.name, options, column.named)
    if kind == "text":
        if column.spelt and _native_kind(cells.type) and values.null_count < len(values):
            raise column.lost_spelling()
        if column.levels is not None:
            values = respelt(values, column.levels + column.rare_levels)
        return values.take(positions)
    stated = _unbounded(without_missing(values), column.bounded)
    if kind == "time":
        stated = _stated_times(stated, raw, column.name, options)
    if _native_kind(cells.type):
        options = FileOptions()  # The text is Arrow's own, so the file's habits do not apply.
    elif column.decimal and not options.decimal and hides_decimal_mark(stated):
        mark = _file_mark(stated, raw, column.name, options)
        options = options.changed(decimal=mark or column.decimal)
    parsed = parse_cells(kind, stated, raw, column.name, options)
    if parsed.null_count > stated.null_count:
        odd = pc.and_(parsed.is_null(), stated.is_valid())
        raise DataError(
            f"{_first(raw, column.name, odd, values, positions)} is not {_NOUNS[kind]}. "
            f"Correct it, or list it under {options.naming('missing')} if it means missing."
        )
    return parsed.take(positions)


def _unbounded(values: pa.Array, rule: BoundedRule | None) -> pa.Array:
    if rule == "limit":
        return pc.replace_substring_regex(values, _BOUND_SIGN, r"\1")
    return (
        pc.if_else(pc.match_substring_regex(values, _BOUND_SIGN), None, values) if rule else values
    )


def _stated_times(values: pa.Array, raw: RawTable, name: str, options: FileOptions) -> pa.Array:
    """Null for the days that `missing` lists, compared before a zone can move them."""
    if not (options.missing and len(days := missing_days(options))):
        return values
    written = parse_cells("time", values, raw, name, options.changed(time_zone=None))
    return pc.if_else(pc.is_in(written.cast(pa.date32()), days), None, values)


def doubtful_text(
    raw: RawTable, column: Column, cells: pa.Array, options: FileOptions
) -> str | None:
    """Why a text column, as it was read, cannot be used until the spec says what NA means."""
    for word in DOUBTFUL_WORDS if column.kind == "text" else ():
        is_settled = word in options.keep or word in column.named
        if not is_settled and (row := pc.index(cells, word).as_py()) >= 0:
            return (
                f"{raw.place(column.name, row)}: `{word}` could be a missing value or text. List "
                f"it under {options.naming('missing')} or under {options.naming('keep')}."
            )
    return None


def read_settled(raw: RawTable, column: Column, options: FileOptions) -> pa.Array:
    """Like `read_column`, for a column that a spec reads: doubtful text is an error too."""
    cells = read_column(raw, column, options)
    if doubt := doubtful_text(raw, column, cells, options):
        raise DataError(doubt)
    return cells


def has_offsets(raw: RawTable, name: str, options: FileOptions) -> set[bool]:
    """Whether a column's times have an offset: both answers if it mixes them, none if empty."""
    cells = raw.column(name)
    if _native_kind(cells.type):
        return {bool(getattr(cells.type, "tz", None))} if cells.null_count < len(cells) else set()
    values = without_missing(_distinct(raw, name, options)[0]).drop_null()
    values = _stated_times(values, raw, name, options).drop_null()
    return set(pc.match_substring_regex(values, OFFSET).unique().to_pylist())


def first_non_number(raw: RawTable, name: str, options: FileOptions) -> str | None:
    """Where a text column that mostly holds numbers first holds something else."""
    values, positions = _distinct(raw, name, options)
    quantity = pc.match_substring_regex(values, _QUANTITY)
    like_one = pc.or_(quantity, pc.match_substring_regex(values, _BOUND))
    quantities = pc.sum(quantity).as_py() or 0
    most_rows = quantities and pc.mean(like_one.take(positions)).as_py() >= 0.5
    if not most_rows and quantities < max(10, len(values) / 2):
        return None
    odd = pc.or_(
        pc.match_substring_regex(values, _CODE),
        parse_numbers(values, FileOptions(decimal=options.decimal or "."), False).is_null(),
    )
    odd = pc.and_(odd, without_missing(values).is_valid())
    return _first(raw, name, odd, values, positions)


def _native_kind(arrow_type: pa.DataType) -> ColumnKind | None:
    if pa.types.is_boolean(arrow_type):
        return "boolean"
    if pa.types.is_timestamp(arrow_type) or pa.types.is_date(arrow_type):
        return "time"
    is_number = pa.types.is_integer(arrow_type) or pa.types.is_floating(arrow_type)
    return "number" if is_number else None


def _distinct(
    raw: RawTable, name: str, options: FileOptions, named: tuple[str, ...] = ()
) -> tuple[pa.Array, pa.Array]:
    """A column's distinct values as trimmed text, null where missing, and each row's position."""
    encoded = raw.encoded(name)
    values = encoded.dictionary
    if pa.types.is_floating(values.type):
        values = pc.if_else(pc.is_nan(values), None, values)
        whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**53))
        digits = pc.if_else(whole, values, None).cast(pa.int64()).cast(pa.string())
        values = pc.coalesce(digits, values.cast(pa.string()))
    text = pc.utf8_trim_whitespace(pc.utf8_trim(values.cast(pa.string()), INVISIBLE))
    words = ["", *options.missing, *(word for word in NULL_WORDS if word not in options.keep)]
    is_missing = pc.is_in(text, pa.array([w for w in words if w not in named], pa.string()))
    if numbers := [m[1] for word in options.missing if (m := re.fullmatch(_PADDED, word))]:
        bare = pc.replace_substring_regex(text, _PADDED, r"\1")  # So that -99 is also -99.0.
        is_missing = pc.or_(is_missing, pc.is_in(bare, pa.array(numbers)))
    return pc.if_else(is_missing, None, text), encoded.indices


def _file_mark(values: pa.Array, raw: RawTable, name: str, options: FileOptions) -> str | None:
    """One file has one decimal mark, so its other columns can say what this one does not."""
    if options.decimal or raw.habits is None or not hides_decimal_mark(values):
        return None
    if len(marks := raw.habits.decimal_marks) > 1:
        raise DataError(
            f"{raw.origin}, `{name}`: values like `#.###` are unclear, since some columns have a "
            f'decimal comma and some a point. Set {options.naming("decimal")} to "," or ".".'
        )
    return next(iter(marks), None)


def parse_cells(
    kind: ColumnKind, values: pa.Array, raw: RawTable, name: str, options: FileOptions, **how: bool
) -> pa.Array:
    """Some of a column's text as a kind, by its file's habits. Null where it is not that kind."""
    if kind == "number" and (mark := _file_mark(values, raw, name, options)):
        options = options.changed(decimal=mark)
    try:
        return _PARSERS[kind](values, options, **how)
    except AmbiguousCellsError as error:
        raise DataError(f"{raw.origin}, `{name}`: {error}") from error


def _first(raw: RawTable, name: str, odd: pa.Array, values: pa.Array, positions: pa.Array) -> str:
    row = max(pc.index(odd.take(positions), True).as_py(), 0)
    shape = show_shape(values[positions[row].as_py()].as_py())
    return f"{raw.place(name, row)}: a value of the form `{shape}`"
