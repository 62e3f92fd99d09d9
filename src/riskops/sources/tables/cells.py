"""Numbers, yes/no words and dates, as people write them. Each parser gives null for other text."""

from contextlib import suppress
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from riskops.core.sql import calculator, literal
from riskops.spec.data import FileOptions

NULL_WORDS = ("NULL", "\\N", "(null)", "[NULL]", "#N/A", "<NA>", "NaN", "nan")
"""What programs write for a missing value, and nobody means as text."""
DOUBTFUL_WORDS = ("NA", "null")
"""Among text, these may be missing values or levels."""
_SAS_MISSING = [f".{letter}" for letter in ["", *"_abcdefghijklmnopqrstuvwxyz"]]
_NOT_AVAILABLE = pa.array([*map(str.lower, NULL_WORDS), "na", "n/a", "nat", *_SAS_MISSING])
_SHOWS_MARK = {
    ".": r"^[-+]?(\d*\.(\d\d?|\d{4,})|(0|\d{4,}|\d{1,3}(,\d{3})+)\.\d+)$",
    ",": r"^[-+]?(\d*,(\d\d?|\d{4,})|(0|\d{4,}|\d{1,3}(\.\d{3})+),\d+)$",
}
_GROUPED = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$|^[-+]?[1-9]\d{0,2}(\.\d{3})+$"
_YES = pa.array(["yes", "y", "true", "t", "1", "1.0"])
_NO = pa.array(["no", "n", "false", "f", "0", "0.0"])
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$"
_SPACED = r"^[-+]?[1-9]\d{0,2}(\pZ\d{3})+([.,]\d+)?$"
_ISO = r"^\d{4}-\d\d-\d\d([T ]\d\d?:\d\d(:\d\d(\.\d+)?)? ?(Z|UTC|[-+]\d\d(:?\d\d)?)?)?$"
OFFSET = r":\d\d(\.\d+)? ?(Z|UTC|[-+]\d\d(:?\d\d)?)$"
"""How a time with an offset ends."""
_DATE_LIKE = r"^(\d{1,4}[-/. ]\w{1,9}[-/. ]\d{1,4}|[A-Za-z]{3,9} \d\d?,? \d{4})($|[T ]\d)"
_DATE_LIKE += r"|^\d\d?[A-Za-z]{3}\d{2,4}($|[: ]\d)"
_YEAR_FIRST = ["%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%d"]
_MONTH_NAMED = ["%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y"]
_SAS_DATE = "%d%b%Y"
_CLOCKS = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"]
_CLOCKS += [":%H:%M", ":%H:%M:%S", ":%H:%M:%S.%f"]


class AmbiguousCellsError(ValueError):
    """The cells can be read in two ways."""


def without_missing(values: pa.Array) -> pa.Array:
    """Null for what programs write in place of a missing number or date, such as `NA`."""
    return pc.if_else(pc.is_in(pc.utf8_lower(values), _NOT_AVAILABLE), None, values)


def parse_booleans(values: pa.Array, options: FileOptions) -> pa.Array:
    words = pc.utf8_lower(values)
    return pc.if_else(pc.is_in(words, _YES), True, pc.if_else(pc.is_in(words, _NO), False, None))


def parse_numbers(values: pa.Array, options: FileOptions, words: bool = True) -> pa.Array:
    """With `words`, yes and no count as 1 and 0."""
    if not pc.all(pc.string_is_ascii(values), min_count=0).as_py():
        is_wide = pc.match_substring_regex(values, "[０-９]")
        values = pc.if_else(is_wide, pc.utf8_normalize(values, "NFKC"), values)
    if pc.any(spaced := pc.match_substring_regex(values, _SPACED)).as_py():
        values = pc.if_else(spaced, pc.replace_substring_regex(values, r"\pZ", ""), values)
    decimal = options.decimal or _decimal_mark(values, options)
    group = "." if decimal == "," else ","
    text = values
    if decimal == "," or pc.any(pc.match_substring(values, ",")).as_py():
        pattern = rf"^[-+]?[1-9]\d{{0,2}}(\{group}\d{{3}})+(\{decimal}\d*)?$"
        text = pc.if_else(
            pc.match_substring_regex(values, pattern),
            pc.replace_substring(values, group, ""),
            pc.if_else(pc.match_substring(values, group), None, values),
        )
        text = pc.replace_substring(text, ",", ".")
    numbers = pc.if_else(pc.match_substring_regex(text, _NUMBER), text, None).cast(pa.float64())
    numbers = pc.if_else(pc.is_finite(numbers), numbers, None)
    if words and numbers.null_count > values.null_count:
        return pc.coalesce(numbers, parse_booleans(values, options).cast(pa.float64()))
    return numbers


def decimal_marks(values: pa.Array) -> set[str]:
    """The decimal marks that a column of numbers shows beyond doubt."""
    stated = without_missing(pc.utf8_trim_whitespace(values)).drop_null()
    if not _all_match(stated, r"^[<>=\s]*[-+]?\d*([.,]\d{3})*([.,]\d+)?$|^\D*$"):
        return set()
    shown = {mark: pc.match_substring_regex(stated, form) for mark, form in _SHOWS_MARK.items()}
    return {mark for mark, cells in shown.items() if pc.any(cells).as_py()}


def hides_decimal_mark(values: pa.Array) -> bool:
    """Whether it has marks, and every one could also group thousands, as in 72.500."""
    marked = values.filter(pc.match_substring_regex(values, r"^[-+]?\d*[.,][\d.,]*$"))
    return _all_match(marked, _GROUPED)


def _decimal_mark(values: pa.Array, options: FileOptions) -> str:
    """Results in words, which a lab's column may also hold, have no say."""
    if not pc.any(pc.match_substring(values, ",")).as_py():
        return "."
    numbers = values.filter(pc.match_substring_regex(values, r"^[-+]?[\d.,]+([eE][-+]?\d+)?$"))
    commas = numbers.filter(pc.match_substring(numbers, ","))
    if not len(commas):
        return "."
    if all(
        pc.any(pc.match_substring_regex(numbers, rf"^[-+]?\d*{mark}(\d\d?|\d{{4,}})$")).as_py()
        for mark in (",", r"\.")
    ):
        raise AmbiguousCellsError("some values have a decimal comma, and some a point. Use one.")
    if _all_match(commas, r"^[-+]?[1-9]\d{0,2},\d{3}$"):
        raise AmbiguousCellsError(
            "the comma in values like `#,###` could mark decimals or thousands. "
            f'Set {options.naming("decimal")} to "," or ".".'
        )
    return "," if _all_match(commas, r"^[-+]?[\d.]*,\d+([eE][-+]?\d+)?$") else "."


def parse_times(values: pa.Array, options: FileOptions) -> pa.Array:
    """Times with an offset are converted to `time_zone`, or UTC. Others are taken as written."""
    tidy = r"regexp_replace(v, ' ([-+Z])', '\1')"
    tidy = rf"regexp_replace({tidy}, '([T ]\d\d?:\d\d)([-+Z])', '\1:00\2')"
    zoned = f"timezone({literal(options.time_zone or 'UTC')}, try_cast({tidy} AS TIMESTAMPTZ))"
    iso = (
        f"CASE WHEN NOT regexp_matches(v, {literal(_ISO)}) THEN NULL "
        f"WHEN regexp_matches(v, {literal(OFFSET)}) THEN {zoned} "
        "ELSE try_cast(v AS TIMESTAMP) END"
    )
    if options.date_format:
        return _read_times(values, iso, [options.date_format], options.time_zone)
    if not pc.any(pc.match_substring_regex(values, _DATE_LIKE)).as_py():
        return pa.nulls(len(values), pa.timestamp("us"))
    if _all_match(values, _ISO):
        return _read_times(values, iso, [])
    plain = [*_YEAR_FIRST, *_MONTH_NAMED, _SAS_DATE]
    day_first = _read_times(values, iso, [*plain, "%d/%m/%Y", "%d-%m-%Y", "%d.%m.%Y"])
    month_first = _read_times(values, iso, [*plain, "%m/%d/%Y", "%m-%d-%Y"])
    if day_first.null_count == month_first.null_count == values.null_count:
        if not day_first.equals(month_first):
            raise AmbiguousCellsError(
                "dates like `03/04/2020` could put the day or the month first. "
                f'Set {options.naming("date_format")} to "%d/%m/%Y" or "%m/%d/%Y".'
            )
    elif _all_match(values, r"^\d\d?[-/.]\w{1,3}[-/.]\d\d($| )|^\d\d?[A-Za-z]{3}\d\d($|[: ])"):
        raise AmbiguousCellsError(
            "the dates have two-digit years. "
            f'Set {options.naming("date_format")}, such as "%d/%m/%y".'
        )
    return min(day_first, month_first, key=lambda times: times.null_count)


def missing_days(options: FileOptions) -> pa.Array:
    """The days that `missing` lists, however it writes them."""
    return _days(options.missing, options.date_format)


@lru_cache(maxsize=256)
def _days(words: tuple[str, ...], date_format: str | None) -> pa.Array:
    days = []
    for word in words:
        with suppress(AmbiguousCellsError):
            days += parse_times(pa.array([word]), FileOptions(date_format=date_format)).to_pylist()
    return pa.array([day.date() for day in days if day], pa.date32())


def _read_times(
    values: pa.Array, iso: str, formats: list[str], zone: str | None = None
) -> pa.Array:
    attempts = [iso]
    for form in formats:
        clocks = [""] if "%H" in form or "%I" in form else _CLOCKS
        forms = ", ".join(literal(form + clock) for clock in clocks)
        # `%Y` also takes one or two digits, which would read 03/04/20 as the year 3.
        read = f"try_strptime(v, [{forms}])"
        read = f"timezone({literal(zone or 'UTC')}, {read})" if "%z" in form else read
        attempts.append(f"CASE WHEN year({read}) >= 1000 THEN {read}::TIMESTAMP END")
    cells = calculator().from_arrow(pa.table({"v": values}))
    times = cells.project(f"coalesce({', '.join(attempts)})").to_arrow_table()
    return times.column(0).combine_chunks()


def _all_match(values: pa.Array, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(values, pattern)).as_py())
