"""`gates`: the paths into the evidence that a gate may read."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import duckdb

from riskops.core.errors import did_you_mean
from riskops.core.expressions import enclosed, references
from riskops.core.names import name_key
from riskops.core.sql import calculator, cause, identifier, literal

_COMPARED = ("auroc", "average_precision", "harrell_c", "uno_c", "brier", "scaled_brier")
STATISTICS = (
    *_COMPARED, "observed_risk", "mean_risk", "oe_ratio", "calibration_intercept",
    "calibration_slope", "cox_slope", "ici", "e50", "e90", "ece",
)  # fmt: skip
DIFFERENCES = (*_COMPARED, "nri", "nri_events", "nri_non_events", "idi")
AT_A_THRESHOLD = (
    "sensitivity", "specificity", "ppv", "npv", "f1", "share_flagged", "events_missed",
    "net_benefit", "net_benefit_treat_all", "stays_caught", "lead_time_days",
    "alerts_per_patient_day", "net_benefit_minus_treat_all", "net_benefit_minus_baseline",
    "number_needed_to_evaluate",
)  # fmt: skip

ANY = "*"
Shape = Mapping[str, "Shape"]


def evidence_shape(
    baseline: bool = True,
    thresholds: Iterable[str] = (ANY,),
    subgroups: Iterable[str] = (ANY,),
    sites: Iterable[str] = (ANY,),
    horizons: Iterable[str] = (ANY,),
) -> Shape:
    """The evidence's keys as a tree. By default, those that any model's evidence may have."""
    interval: Shape = {"estimate": {}, "lower": {}, "upper": {}}
    tested: Shape = {**interval, "p": {}}
    counts: dict[str, Shape] = {"rows": {}, "events": {}}
    statistics, differences = (
        dict.fromkeys(STATISTICS, interval),
        dict.fromkeys(DIFFERENCES, tested),
    )
    decisions = dict.fromkeys(AT_A_THRESHOLD, interval)
    alone = counts | {"model": statistics}
    metrics = alone | {"thresholds": dict.fromkeys(thresholds, decisions)}
    paired: dict[str, Shape] = {"baseline": statistics, "difference": differences}
    if baseline:
        metrics |= paired | {"baselines": {ANY: alone | paired | {"elsewhere": alone}}}
    groups: Shape = {
        "groups": {ANY: counts | {"risk": interval, "hazard_ratio": tested}},
        "hazard_ratio_per_group": tested,
        "proportional_hazards_p": {},
    }
    pooled: Shape = {**interval, "prediction_lower": {}, "prediction_upper": {}, "tau2": {}}
    strata: Shape = {
        "levels": {ANY: metrics},
        "pooled": dict.fromkeys(("auroc", "oe_ratio", "calibration_slope"), pooled),
    }
    at_threshold: Shape = {"sensitivity": interval, "net_benefit": interval}
    gaps: Shape = {"oe_ratio": interval, "thresholds": dict.fromkeys(thresholds, at_threshold)}
    cohort: Shape = {
        **metrics,
        "follow_up": {"reached_end": {}, "imputed_share": {}, "depends_on_features": {}},
        "fairness": dict.fromkeys(subgroups, gaps),
        "sites": strata,
        "periods": strata,
        "horizons": dict.fromkeys(horizons, metrics),
        "subgroups": {name: {ANY: metrics} for name in subgroups},
        "parts": {ANY: metrics},
        "deciles": {f"top_{share}": decisions for share in range(10, 100, 10)},
        "risk_groups": {ANY: groups},
    }
    algorithms: Shape = {ANY: {"model": statistics, "minus": {ANY: differences}}}
    return {
        **cohort,
        "champion": alone | paired | {"version": {}},
        "holdout_uses": {},
        "algorithms": algorithms,
        "external": dict.fromkeys(sites, cohort),
    }


def gate_faults(gate: str, shape: Shape) -> Iterator[str]:
    """Why a gate could never be decided."""
    faults = list(_path_faults(gate, shape))
    yield from faults
    try:
        if not faults and not isinstance(decide(gate, lambda path: 0.5), bool | None):
            yield "A gate must be true or false. Compare the metric with a limit."
    except duckdb.Error as error:
        yield f"The gate cannot be worked out: {cause(error)}"


def decide(gate: str, metric: Callable[[tuple[str, ...]], float | None]) -> object:
    """The gate's value, given a way to look up each metric that it reads."""
    tree: dict[str, Any] = {}
    for path in references(gate):
        level = tree
        for part in path[:-1]:
            level = level.setdefault(part.lower(), {})
        level[path[-1].lower()] = metric(path)
    metrics = ", ".join(f"{_sql(value)} AS {identifier(key)}" for key, value in tree.items())
    query = f"SELECT {enclosed(gate)} FROM (SELECT {metrics or 1})"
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
