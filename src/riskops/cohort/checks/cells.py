"""Checking a table's cells for values that are not what they seem."""

from collections.abc import Collection, Iterable, Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskops.cohort.dataset import Rows
from riskops.cohort.plan import Feature
from riskops.cohort.table.screen import bounds_of
from riskops.core.arrays import Floats
from riskops.core.findings import MAX_SET_ASIDE, Finding, FindingCode
from riskops.core.masking import SMALLEST_COUNT, show_count

_MISSING_CODES = (-999.0, -99.0, -9.0, 99.0, 888.0, 999.0, 8888.0, 9998.0)
_SAMPLE, _UNIT_GAP, _NARROW_GAP = 2000, 10, 2
_ROUNDED = r"^\d([.,]\d+)?E\+\d\d$"


def impossible_values(rows: Rows) -> Iterator[Finding]:
    """What was set aside as the rows were read."""
    for among, code, message in rows.findings:
        count = int(among.sum())
        yield Finding.set_aside(
            code,
            f"In {show_count(count)} rows, {message}. List such values under `data.missing` to "
            "confirm that, or under `data.keep` if they are real.",
            count,
            len(rows),
        )


def missing_codes(values: pa.Table, real: Mapping[str, Collection[object]]) -> Iterator[Finding]:
    """Values such as -99 or 999, which are sometimes real, in many rows and far from the rest."""
    for name, named in real.items():
        if not pa.types.is_floating(values[name].type):
            continue
        numbers = values[name].drop_null().to_numpy()
        counts = {code: int((numbers == code).sum()) for code in _MISSING_CODES}
        common = [c for c, count in counts.items() if count >= SMALLEST_COUNT and c not in named]
        if not common:
            continue
        low, high = bounds_of(numbers[~np.isin(numbers, _MISSING_CODES)])
        for code in (code for code in common if not low <= code <= high):
            yield Finding.blocking(
                FindingCode.LIKELY_MISSING_CODE,
                f"`{name}` is {code:g} in {show_count(counts[code])} rows, far from its other "
                "values. List that under `data.missing`, or under `data.keep` if it is real.",
                counts[code],
            )


def mixed_units(values: pa.Table, features: Iterable[Feature]) -> Iterator[Finding]:
    """Two crowds of values with a wide gap between them, as metres and centimetres make."""
    for name in (each.name for each in features if each.kind == "number" and not each.categorical):
        sample = values[name].to_numpy()[:: len(values) // _SAMPLE + 1]
        sample = np.sort(sample[sample > 0])
        step = max(len(sample) // 200, 1)
        gaps = np.flatnonzero(sample[step:] >= _NARROW_GAP * sample[:-step])
        if any(_are_two_crowds(sample[: gap + 1], sample[gap + step :]) for gap in gaps):
            yield Finding.blocking(
                FindingCode.MIXED_UNITS,
                f"`{name}` has two crowds of values, one over {_UNIT_GAP} times the other, as if "
                "it were in two units. Convert one of them with an expression under `variables`.",
            )


def _are_two_crowds(low: Floats, high: Floats) -> bool:
    """Where their tails come close, the crowds must be large and their middles far apart."""
    if min(len(set(low)), len(set(high))) < SMALLEST_COUNT:
        return False
    share = min(len(low), len(high)) / (len(low) + len(high))
    if high[0] >= _UNIT_GAP * low[-1]:
        return share > MAX_SET_ASIDE
    return bool(share > 0.2 and np.median(high) >= 3 * _UNIT_GAP * np.median(low))


def rounded_ids(values: pa.Table, names: Collection[str]) -> Iterator[Finding]:
    for name in names:
        with_sign = values[name].filter(pc.match_substring(values[name], "+"))
        if count := pc.sum(pc.match_substring_regex(with_sign, _ROUNDED)).as_py():
            yield Finding.blocking(
                FindingCode.IDS_ROUNDED,
                f"In {show_count(count)} rows `{name}` has the form `#.##E+##`: a spreadsheet has "
                "rounded it, so different patients share one id. Export it again as text.",
                count,
            )


def totals_row(values: pa.Table) -> Iterator[Finding]:
    sums = 0
    for column in values.columns if len(values) > SMALLEST_COUNT else ():
        if pa.types.is_floating(column.type) and (last := column[-1].as_py()):
            rest = column[:-1]
            is_sum = np.isclose(pc.sum(rest).as_py() or 0, last, rtol=1e-4)
            sums += bool(is_sum and last > pc.max(rest).as_py() * 3)
    if sums:
        message = "The table's last row holds the sum of the others, and is no patient. Remove it."
        yield Finding.blocking(FindingCode.TOTALS_ROW, message)
