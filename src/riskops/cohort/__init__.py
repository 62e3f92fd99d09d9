"""A spec and its source in; a `Dataset` out, with the `Definition` that scores new rows alike."""

from riskops.cohort.dataset import Dataset, Rows
from riskops.cohort.definition import Definition
from riskops.cohort.records.build import records_dataset
from riskops.cohort.records.cache import cached
from riskops.cohort.records.definition import RecordsDefinition
from riskops.cohort.table import TableDefinition, table_dataset, table_dataset_like
from riskops.sources.table import Tabular
from riskops.spec import Spec
from riskops.spec.cohort import Cohort
from riskops.spec.data import TableData
from riskops.spec.sites import site_at

AnyDefinition = TableDefinition | RecordsDefinition
"""Every kind of definition, as a model stores it."""

__all__ = [
    "AnyDefinition",
    "Dataset",
    "Definition",
    "Rows",
    "build_dataset",
    "build_dataset_like",
    "follow_outcome",
]


def build_dataset(spec: Spec) -> Dataset:
    """Read the spec's source and build its cohort."""
    if isinstance(spec.data, TableData):
        return table_dataset(spec)
    return cached(spec, records_dataset)


def build_dataset_like(
    definition: AnyDefinition, spec: Spec, data: "Tabular | None" = None
) -> Dataset:
    """The cohort of other data, with the variables that a model was trained on.

    The data is the spec's (see `Spec.at`), or else `data`: a table, or the path or URL of
    records. Variables that it lacks are missing, and the dataset's warnings name them.
    """
    if isinstance(definition, TableDefinition):
        return table_dataset_like(definition, spec, data)
    if data is not None:
        spec = spec.at(site_at(data, spec.data))
    return records_dataset(spec, definition)


def follow_outcome(definition: AnyDefinition, spec: Spec, data: "Tabular | None" = None) -> Dataset:
    """The spec's outcome for at least the cohort's rows. Records skip variables and criteria."""
    if isinstance(definition, RecordsDefinition) and (index := spec.cohort.index):
        if index.rule == "first_eligible":
            index = index.model_copy(update={"pick": "every"})
        bare = {"variables": {}, "baseline": (), "subgroups": {}, "cohort": Cohort(index=index)}
        spec, definition = spec.model_copy(update=bare), definition.changed(by_code=())
    return build_dataset_like(definition, spec, data)
