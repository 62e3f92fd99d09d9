"""The table of baseline characteristics, and the missing values."""

from dataclasses import dataclass

import numpy as np

from riskops.cohort import Dataset
from riskops.cohort.plan import Feature
from riskops.core.arrays import Bools, Floats
from riskops.core.masking import SMALLEST_COUNT, is_small
from riskops.evidence.assess import natural_order
from riskops.evidence.predictions import Levels

_MAX_FEATURES = 40
_MAX_LEVELS = 8
_MASKED = f"<{SMALLEST_COUNT}"


@dataclass(frozen=True)
class Characteristic:
    name: str
    lines: dict[str, list[str]]
    """By level, or under "" for a number: the cells for all rows, cases and the others."""


def characteristics(dataset: Dataset, first: list[str]) -> list[Characteristic]:
    """Of many features, those named `first` and then the earliest."""
    dense = [feature for feature in dataset.plan.features if not feature.sparse]
    shown = sorted(dense, key=lambda feature: feature.name not in first)[:_MAX_FEATURES]
    return [_describe(dataset, feature) for feature in dense if feature in shown]


def missingness(dataset: Dataset) -> dict[str, int]:
    """The rows that lack each feature, most first."""
    values = dataset.rows.values
    names = [feature.name for feature in dataset.plan.features if not feature.sparse]
    missing = {name: values[name].null_count for name in names if values[name].null_count}
    return dict(sorted(missing.items(), key=lambda item: -item[1]))


def _describe(dataset: Dataset, feature: Feature) -> Characteristic:
    column, event = dataset.rows.values[feature.name], dataset.outcomes.event
    known = column.is_valid().to_numpy()
    event, column = event[known], column.drop_null()
    if not feature.categorical:
        numbers = column.cast("float64").to_numpy()
        if ((numbers == 0) | (numbers == 1)).all():
            return Characteristic(feature.name, {"": _shares(numbers == 1, event)})
        sides = (numbers, numbers[event], numbers[~event])
        return Characteristic(feature.name, {"": [_median_and_quartiles(side) for side in sides]})
    levels = Levels.of(column.cast("string"))
    sizes = np.bincount(levels.codes)
    named = [
        c for c in np.argsort(-sizes, kind="stable")[:_MAX_LEVELS] if not is_small(int(sizes[c]))
    ]
    rest = "(all others)"
    if named and is_small(int(sizes.sum() - sizes[named].sum())):
        # Alone, a small remainder could be worked out from the total.
        rest = f"{levels.names[named.pop()]}, and rarer levels"
    named.sort(key=lambda code: natural_order(levels.names[code]))
    groups = {levels.names[code]: levels.codes == code for code in named}
    if len(named) < len(sizes):
        groups[rest] = ~np.isin(levels.codes, named)
    lines = {name: _shares(rows, event) for name, rows in groups.items()}
    plain = [name for name, rows in groups.items() if not any(_masked_cells(rows, event))]
    if plain and len(lines) - len(plain) == 1:
        lines[min(plain, key=lambda name: groups[name].sum())][1:] = ["withheld"] * 2
    return Characteristic(feature.name, lines)


def _shares(has: Bools, event: Bools) -> list[str]:
    """If one side's count is small the other's is withheld, lest subtraction give it away."""
    sides = (has, has[event], has[~event])
    cells = [_share(int(side.sum()), len(side)) for side in sides]
    _, with_event, without = _masked_cells(has, event)
    if with_event != without:
        cells[2 if with_event else 1] = "withheld"
    return cells


def _masked_cells(has: Bools, event: Bools) -> list[bool]:
    """For all rows, events and non-events, whether the count or its complement is small."""
    sides = (has, has[event], has[~event])
    return [is_small(int(side.sum())) or is_small(int((~side).sum())) for side in sides]


def _share(count: int, total: int) -> str:
    if is_small(count) or is_small(total - count):
        return _MASKED if is_small(count) else f"all but {_MASKED}"
    return f"{count:,} ({count / total:.1%})" if total else "-"


def _median_and_quartiles(numbers: Floats) -> str:
    if len(numbers) < 2 * SMALLEST_COUNT:
        return "-"
    low, median, high = map(format_number, np.quantile(numbers, [0.25, 0.5, 0.75]))
    return f"{median} ({low} to {high})"


def format_number(number: float) -> str:
    """Three significant digits, or a whole number."""
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number + 0.0:.3g}"
