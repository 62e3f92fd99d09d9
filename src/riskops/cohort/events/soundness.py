"""Refusing to score from a source that would give wrong risks."""

from collections.abc import Iterable

import numpy as np

from riskops.cohort.checks.dates import check_births
from riskops.cohort.checks.source import check_facts
from riskops.cohort.events.executor import Executor
from riskops.cohort.events.index_times import IndexTimes
from riskops.cohort.events.plan import EventsPlan
from riskops.core.errors import SourceError
from riskops.core.findings import Finding, FindingCode, with_accepted
from riskops.sources.events import EventSource
from riskops.sources.time_zones import check_time_zones, time_rule

_OF_ONE_PATIENT = (FindingCode.IMPOSSIBLE_DATE, FindingCode.CONFLICTING_PATIENT)


def require_sound(
    executor: Executor,
    source: EventSource,
    day: int | None,
    times: IndexTimes | None = None,
    findings: Iterable[Finding] = (),
) -> None:
    """Of a whole source, whose records are needed up to a day."""
    plan, feeds = executor.plan, executor.feeds(source)
    # What the spec accepted was a table that had stopped by then, which the plan remembers.
    _refuse(feeds.check_present(plan.profile))
    _refuse(feeds.check_current(np.array([] if day is None else [day], np.int64), plan.profile))
    require_linked(plan, source)
    found = [*findings, *source.findings]
    if times is not None:
        found += [*check_births(times), *check_facts(plan, executor.facts, times)]
    # A few patients' faults mark their own rows, even where they are many of a small batch.
    of_source = (f for f in found if f.code not in _OF_ONE_PATIENT or f.count is not None)
    _refuse(with_accepted(of_source, plan.accept))


def require_linked(plan: EventsPlan, source: EventSource) -> None:
    """Of a source in which times and ids must agree from table to table."""
    forms = source.time_forms
    _refuse(check_time_zones(forms, time_rule(forms, plan.records.time_zone)))
    _refuse(
        with_accepted((f for f in source.findings if f.code not in _OF_ONE_PATIENT), plan.accept)
    )


def _refuse(findings: Iterable[Finding]) -> None:
    if blocking := [f"{each.message} [{each.code}]" for each in findings if each.blocks]:
        raise SourceError("\n".join(blocking))
