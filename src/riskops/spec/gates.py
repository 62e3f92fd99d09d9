"""`gates`: the paths into the evidence that a gate may read."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import duckdb

from riskops.core.errors import did_you_mean
from riskops.core.expressions import enclosed, references
from riskops.core.names import name_key
from riskops.core.sql import calculator, cause, identifier, literal

STATISTICS = ("auroc", "brier", "oe_ratio", "calibration_intercept", "calibration_slope")
DIFFERENCES = ("auroc", "brier")
AT_A_THRESHOLD = ("sensitivity", "specificity", "ppv", "npv", "share_flagged")

ANY = "*"
Shape = Mapping[str, "Shape"]


def evidence_shape(
    baseline: bool = True,
    thresholds: Iterable[str] = (ANY,),
    subgroups: Iterable[str] = (ANY,),
    sites: Iterable[str] = (ANY,),
) -> Shape:
    """The evidence's keys as a tree. By default, those that any model's evidence may have."""
    interval: Shape = {"estimate": {}, "lower": {}, "upper": {}}
    figures: dict[str, Shape] = {"model": dict.fromkeys(STATISTICS, interval)}
    if baseline:
        figures["baseline"] = figures["model"]
        figures["difference"] = {name: {**interval, "p": {}} for name in DIFFERENCES}
    figures["thresholds"] = {name: dict.fromkeys(AT_A_THRESHOLD, interval) for name in thresholds}
    figures |= {"rows": {}, "events": {}}
    cohort = figures | {"subgroups": {name: {ANY: figures} for name in subgroups}}
    return cohort | {"external": dict.fromkeys(sites, cohort)}


def gate_faults(gate: str, shape: Shape) -> Iterator[str]:
    """Why a gate could never be decided."""
    faults = list(_path_faults(gate, shape))
    yield from faults
    try:
        if not faults and not isinstance(decide(gate, lambda path: 0.5), bool | None):
            yield "A gate must be true or false. Compare the figure with a limit."
    except duckdb.Error as error:
        yield f"The gate cannot be worked out: {cause(error)}"


def decide(gate: str, figure: Callable[[tuple[str, ...]], float | None]) -> object:
    """The gate's value, given a way to look up each figure that it reads."""
    tree: dict[str, Any] = {}
    for path in references(gate):
        level = tree
        for part in path[:-1]:
            level = level.setdefault(part.lower(), {})
        level[path[-1].lower()] = figure(path)
    figures = ", ".join(f"{_sql(value)} AS {identifier(key)}" for key, value in tree.items())
    query = f"SELECT {enclosed(gate)} FROM (SELECT {figures or 1})"
    return calculator().sql(query).fetchall()[0][0]


def _sql(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(key)}: {_sql(v)}" for key, v in value.items()) + "}"
    return "NULL::DOUBLE" if value is None else f"'{float(value)!r}'::DOUBLE"


def _path_faults(gate: str, shape: Shape) -> Iterator[str]:
    for path in references(gate):
        level, last = shape, ""
        for part in path:
            keys = {name_key(key): value for key, value in level.items()}
            if name_key(part) not in keys and ANY not in keys:
                hint = did_you_mean(part, level) or (
                    f" It has {', '.join(level)}." if level else ""
                )
                yield f"The evidence has no `{last}{part}`.{hint}"
                break
            level, last = keys.get(name_key(part), keys.get(ANY, {})), f"{last}{part}."
        else:
            if level:
                yield f"`{last[:-1]}` is not a number. Add one of {', '.join(level)}."
