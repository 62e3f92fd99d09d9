"""A spec and its source in; a `Dataset` out, with the `Definition` that scores new rows alike."""

from riskops.cohort.dataset import Dataset, Rows
from riskops.cohort.definition import Definition
from riskops.cohort.table import TableDefinition, table_dataset
from riskops.spec import Spec

AnyDefinition = TableDefinition
"""Every kind of definition, as a model stores it."""

__all__ = ["AnyDefinition", "Dataset", "Definition", "Rows", "build_dataset"]


def build_dataset(spec: Spec) -> Dataset:
    """Read the spec's source and build its cohort."""
    return table_dataset(spec)
