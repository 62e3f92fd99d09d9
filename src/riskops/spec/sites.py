"""Other data for the same model: an external site, or a user's own source."""

from pydantic import Field

from riskops.spec.cohort import Cohort
from riskops.spec.data import TableData


class TableSite(TableData):
    """A table from elsewhere. Keys that it leaves out are as under `data`."""

    cohort: Cohort | None = Field(None, description="Keys that replace those of `cohort`.")


Site = TableSite
