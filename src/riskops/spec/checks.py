"""Checks that span sections and need no data."""

from collections import Counter
from graphlib import CycleError, TopologicalSorter

from riskops.core.expressions import names
from riskops.core.names import name_key
from riskops.spec.data import TableData
from riskops.spec.gates import evidence_shape, gate_faults
from riskops.spec.outcome import CompetingColumns
from riskops.spec.records_checks import SpecFaults, fits_the_source
from riskops.spec.root import Spec


def cross_check(spec: Spec) -> SpecFaults:
    for check in (
        _distinct_names,
        fits_the_source,
        _no_circle,
        _timed_outcome,
        _table_keys,
        _weights_fit_the_outcome,
        _gates_can_be_decided,
    ):
        yield from check(spec)


def _distinct_names(spec: Spec) -> SpecFaults:
    sections = {
        "variables": list(spec.variables),
        "thresholds": list(spec.thresholds),
        "subgroups": list(spec.subgroups),
        "baseline": [baseline.title for baseline in spec.baseline],
        "algorithm": [algorithm.title for algorithm in spec.algorithm],
    }
    for section, stated in sections.items():
        counts = Counter(map(name_key, stated))
        for key, name in {name_key(name): name for name in stated}.items():
            if counts[key] > 1:
                fix = " Give each a `label`." if section == "algorithm" else ""
                yield (section, name), f"`{name}` is named twice, letter case aside.{fix}"


def _no_circle(spec: Spec) -> SpecFaults:
    spelling = {name_key(name): name for name in spec.variables}
    graph = {name_key(name): map(name_key, names(text)) for name, text in spec.expressions.items()}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        circle = [spelling[key] for key in error.args[1]]
        yield (
            ("variables", circle[0]),
            f"A variable cannot be defined by itself ({' -> '.join(circle)}). Rename it.",
        )


def _timed_outcome(spec: Spec) -> SpecFaults:
    outcome = spec.outcome
    needs_times = {
        "type": outcome.type == "time_to_event",
        "after": bool(outcome.after),
        "competing": isinstance(outcome.competing, CompetingColumns),
        "incomplete_follow_up": outcome.incomplete_follow_up is not None,
    }
    for key, needs in needs_times.items():
        if needs and outcome.follow_up is None and isinstance(spec.data, TableData):
            yield ("outcome", key), "This needs event times: add `follow_up: {time: …, unit: d}`."


def _table_keys(spec: Spec) -> SpecFaults:
    outcome, data = spec.outcome, spec.data
    if not isinstance(data, TableData):
        if outcome.during_stay:
            yield ("outcome", "window"), "In records, give a duration, and end it with `until`."
        if outcome.blank:
            yield ("outcome", "blank"), "Records have no blank outcomes. Remove this."
        return
    if outcome.during_stay and outcome.follow_up:
        yield ("outcome", "window"), "With `follow_up`, give a duration, and `competing`."
    if data.observed_until and not data.time:
        yield ("data", "observed_until"), "This needs each row's index time: add `data.time`."
    elif data.observed_until and outcome.during_stay:
        yield ("data", "observed_until"), "A stay has no set length. Leave out unfinished stays."


def _weights_fit_the_outcome(spec: Spec) -> SpecFaults:
    if spec.preprocessing.class_weight != "none":
        path = ("preprocessing", "class_weight")
        if spec.outcome.type == "time_to_event":
            yield path, "Class weights need a binary outcome."
        elif spec.calibration == "none":
            yield path, "Class weights distort risks, so they cannot go with `calibration: none`."


def _gates_can_be_decided(spec: Spec) -> SpecFaults:
    shape = evidence_shape(
        bool(spec.baseline),
        spec.thresholds,
        spec.subgroups,
        spec.validation.external,
        spec.outcome.named_horizons,
    )
    for name, gate in spec.gates.items():
        for fault in gate_faults(gate, shape):
            yield ("gates", name), fault
