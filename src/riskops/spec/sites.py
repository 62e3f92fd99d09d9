"""`validation.external`: other sources, on which the finished model is validated."""

from typing import TYPE_CHECKING, Any

from pydantic import Field, create_model

from riskops.core.frozen import Frozen
from riskops.spec.cohort import Cohort
from riskops.spec.concepts import Concepts
from riskops.spec.data import SOURCES, Data, Names, RecordsData, TableData, one_of, source_key


class _Overrides(Frozen):
    """Keys of the source that a site leaves out are as under `data`."""

    cohort: Cohort | None = Field(None, description="Keys that replace those of `cohort`.")
    match_on: Names = Field(
        (), description="Weight the rows to development's mix of the outcome and these variables."
    )


class TableSite(TableData, _Overrides):
    """A table from another site."""


class RecordsSite(RecordsData, _Overrides):
    """Patient records from another site."""

    concepts: Concepts = Field({}, description="Concepts that replace those of the same name.")


SITES: dict[str, Any] = {
    key: create_model(f"{key.title()}Site", __base__=(model, RecordsSite), __doc__=model.__doc__)
    if issubclass(model, RecordsData)
    else TableSite
    for key, model in SOURCES.items()
}

if TYPE_CHECKING:
    Site = TableSite | RecordsSite
else:
    Site = one_of(SITES)


def data_at(data: Data, site: Site) -> Data:
    """The site's source, with whatever it leaves unsaid taken from `data`.

    Tables of patients never carry over, since an id means someone else at another site.
    Nor does the day on which another table was exported.
    """
    model = SOURCES[str(source_key(site))]
    shared = {key: value for key, value in data if key not in ("facts", "patients")}
    if isinstance(data, TableData) and data.table != getattr(site, "table", None):
        shared["observed_until"] = None
    stated = shared | {key: getattr(site, key) for key in site.model_fields_set}
    merged: Any = model.model_construct(
        **{k: v for k, v in stated.items() if k in model.model_fields}
    )
    return merged  # type: ignore[no-any-return]
