"""Other data for the same model: an external site, or a user's own source."""

import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, Tag

from riskops.core.errors import DataError
from riskops.core.frozen import Frozen
from riskops.spec.cohort import Cohort
from riskops.spec.concepts import Concepts
from riskops.spec.data import (
    SOURCES,
    Data,
    EventsData,
    MedsData,
    Names,
    OmopData,
    TableData,
    by_source,
    source_key,
)


class _Overrides(Frozen):
    """Keys of the source that a site leaves out are as under `data`."""

    cohort: Cohort | None = Field(None, description="Keys that replace those of `cohort`.")
    match_on: Names = Field(
        (), description="Weight the rows to development's mix of the outcome and these variables."
    )


class _RecordsOverrides(_Overrides):
    concepts: Concepts = Field({}, description="Concepts that replace those of the same name.")


class TableSite(TableData, _Overrides):
    """A table from elsewhere."""


class OmopSite(OmopData, _RecordsOverrides):
    """An OMOP database from elsewhere."""


class MedsSite(MedsData, _RecordsOverrides):
    """A MEDS data set from elsewhere."""


class EventsSite(EventsData, _RecordsOverrides):
    """Raw exports from elsewhere."""


Site = Annotated[
    Annotated[TableSite, Tag("TableSite")]
    | Annotated[OmopSite, Tag("OmopSite")]
    | Annotated[MedsSite, Tag("MedsSite")]
    | Annotated[EventsSite, Tag("EventsSite")],
    by_source("Site"),
]


def data_at(data: Data, site: Site) -> Data:
    """The site's source, with whatever it leaves unsaid taken from `data`.

    Tables of patients never carry over, since an id means someone else at another site.
    """
    model = SOURCES[str(source_key(site))]
    shared = {key: value for key, value in data if key not in ("facts", "patients")}
    stated = shared | {key: getattr(site, key) for key in site.model_fields_set}
    merged: Any = model.model_construct(
        **{k: v for k, v in stated.items() if k in model.model_fields}
    )
    return merged  # type: ignore[no-any-return]


def site_at(location: object, like: Data) -> Site:
    """The site at a bare path or URL, for a model whose own source is `like`.

    `as_of` does not carry over, since it would hide the new source's latest records. A table of
    facts is the file of the same name in the folder, unless this is the model's own source.
    """
    site = _bare_site(location, like)
    if isinstance(like, TableData) or like.facts is None:
        return site
    key, beside = str(source_key(site)), Path(str(location)) / Path(like.facts.table).name
    if getattr(site, key) == getattr(like, key, None):
        return site.model_copy(update={"facts": like.facts})
    moved = like.facts.model_copy(update={"table": str(beside.absolute())})
    return site.model_copy(update={"facts": moved if beside.is_file() else None})


def _bare_site(location: object, like: Data) -> Site:
    if not isinstance(location, str | os.PathLike):
        raise DataError("Name the data by its folder, file or URL.")
    where = os.fspath(location)
    is_remote = "://" in where or where.startswith("${")
    if isinstance(like, TableData):
        return TableSite(table=where)
    path = Path(where).expanduser().absolute()
    if not is_remote and not path.exists():
        raise DataError(f"{where} does not exist.")
    if not is_remote and isinstance(like, EventsData):
        if not path.is_dir():
            raise DataError(f"{where} is not a folder. Name one that holds the spec's tables.")

        def moved(part: Any) -> Any:
            return part and part.model_copy(update={"table": str(path / Path(part.table).name)})

        tables = tuple(map(moved, like.events))
        return EventsSite(events=tables, patients=moved(like.patients), as_of=None)
    is_omop = is_remote or path.suffix.lower() in (".duckdb", ".db", ".ddb")
    if is_omop or (
        path.is_dir() and any(p.name.lower().split(".")[0] == "person" for p in path.iterdir())
    ):
        # A password may be typed here, so the URL skips the check that specs get.
        return OmopSite.model_construct(omop=where if is_remote else str(path), as_of=None)
    if not (path / "data").is_dir() and not isinstance(like, MedsData):
        raise DataError(
            f"{where} holds no patient records. Name an OMOP folder (with a `person` table), a "
            "DuckDB file, a postgresql:// URL or a MEDS folder (with `data/`)."
        )
    until = like.observed_until if isinstance(like, MedsData) else "last_event"
    return MedsSite(meds=str(path), observed_until=until, as_of=None)
