"""A spec and its source in; a `Dataset` out, with the plan by which new rows are built alike."""

from riskops.cohort.builder import RowBuilder
from riskops.cohort.cache import cached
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

__all__ = ["AnyPlan", "CohortPlan", "Dataset", "RowBuilder", "Rows", "build_dataset", "builder_for"]


def build_dataset(spec: Spec, settings: Settings) -> Dataset:
    """Read the spec's source and build its cohort."""
    if isinstance(spec.data, TableData):
        return table_dataset(spec, settings)
    return cached(spec, settings, events_dataset)


def builder_for(plan: CohortPlan, settings: Settings) -> RowBuilder:
    if isinstance(plan, TablePlan):
        return TableBuilder(plan, settings)
    assert isinstance(plan, EventsPlan)
    return EventsBuilder(plan, settings)
