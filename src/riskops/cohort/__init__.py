"""A spec and its source in; a `Dataset` out, with the `Definition` that scores new rows alike."""

from riskops.cohort.dataset import Dataset, Rows
from riskops.cohort.definition import Definition
from riskops.cohort.table import TableDefinition, table_dataset, table_dataset_like
from riskops.sources.table import Tabular
from riskops.spec import Spec

AnyDefinition = TableDefinition
"""Every kind of definition, as a model stores it."""

__all__ = ["AnyDefinition", "Dataset", "Definition", "Rows", "build_dataset", "build_dataset_like"]


def build_dataset(spec: Spec) -> Dataset:
    """Read the spec's source and build its cohort."""
    return table_dataset(spec)


def build_dataset_like(
    definition: AnyDefinition, spec: Spec, data: "Tabular | None" = None
) -> Dataset:
    """The cohort of other data, with the variables that a model was trained on.

    The data is the spec's (see `Spec.at`), or else `data`. Variables that it lacks are missing,
    and the dataset's warnings name them.
    """
    return table_dataset_like(definition, spec, data)
