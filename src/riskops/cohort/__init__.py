"""A spec and its source in; a `Dataset` out, with the plan by which new rows are built alike."""

from dataclasses import replace

from riskops.cohort.builder import RowBuilder
from riskops.cohort.cache import cached
from riskops.cohort.checks.design import check_design
from riskops.cohort.dataset import Dataset, Rows
from riskops.cohort.events.builder import EventsBuilder
from riskops.cohort.events.dataset import events_dataset
from riskops.cohort.events.plan import EventsPlan
from riskops.cohort.plan import CohortPlan
from riskops.cohort.table.builder import TableBuilder
from riskops.cohort.table.dataset import table_dataset
from riskops.cohort.table.plan import TablePlan
from riskops.core.settings import Settings
from riskops.spec import Spec
from riskops.spec.data import TableData

AnyPlan = TablePlan | EventsPlan
"""Every kind of plan, as a model stores it."""

__all__ = [
    "AnyPlan",
    "CohortPlan",
    "Dataset",
    "RowBuilder",
    "Rows",
    "build_dataset",
    "builder_for",
    "review_dataset",
]


def build_dataset(spec: Spec, settings: Settings) -> Dataset:
    """Read the spec's source and build its cohort. Raises BlockedError for faults in the data."""
    return _read(spec, settings).usable()


def review_dataset(spec: Spec, settings: Settings) -> Dataset:
    """The same, with the findings about its design too. It raises for none of them."""
    return check_design(spec, _read(spec, settings))


def _read(spec: Spec, settings: Settings) -> Dataset:
    if isinstance(spec.data, TableData):
        dataset = table_dataset(spec, settings)
    else:
        dataset = cached(spec, settings, events_dataset)
    return replace(dataset, plan=dataset.plan.changed(accept=spec.accept)).noting()


def builder_for(plan: CohortPlan, settings: Settings) -> RowBuilder:
    if isinstance(plan, TablePlan):
        return TableBuilder(plan, settings)
    assert isinstance(plan, EventsPlan)
    return EventsBuilder(plan, settings)
