"""Pointing a spec at other data than it states."""

import os
from pathlib import Path

from riskops.core.errors import DataError
from riskops.sources.adapters import adapter_for, adapters
from riskops.spec.data import Data, RecordsData, TableData, location_of, source_key
from riskops.spec.fields import locate
from riskops.spec.root import Spec
from riskops.spec.sites import SITES, RecordsSite, Site, TableSite


def moved_to(spec: Spec, data: str | os.PathLike[str]) -> Spec:
    """The spec with another source.

    An external site that reads the spec's own source moves with it, and one whose file or folder
    does not exist is left out.
    """
    try:
        there = site_at(locate(os.fspath(data)), spec.data)
    except ValueError as error:
        raise DataError(str(error)) from None
    moved = spec.at(there)
    if (facts := getattr(spec.data, "facts", None)) and not getattr(moved.data, "facts", None):
        raise DataError(
            f"The spec joins a table of facts. Put your own {os.path.basename(facts.table)} in the "
            "records' folder, or state the records and the facts under `data`."
        )
    key, sites = str(source_key(there)), {}
    for name, site in spec.validation.external.items():
        if location_of(site) == location_of(spec.data):
            stated = {field: getattr(site, field) for field in site.model_fields_set}
            kept = {k: v for k, v in stated.items() if k in type(there).model_fields}
            sites[name] = there.model_copy(update=kept | {key: getattr(there, key)})
        elif not _is_absent(location_of(site)):
            sites[name] = site
    validation = spec.validation.model_copy(update={"external": sites})
    return moved.model_copy(update={"validation": validation})


def _is_absent(source: object) -> bool:
    is_path = isinstance(source, str) and "://" not in source and "${" not in source
    return is_path and not os.path.exists(str(source))


def site_at(location: object, like: Data) -> Site:
    """The site at a bare path or URL, for a model whose own source is `like`.

    `as_of` does not carry over, since it would hide the new source's latest records. A table of
    facts is the file of the same name in the folder, unless this is the model's own source.
    """
    if not isinstance(location, str | os.PathLike):
        raise DataError("Name the data by its folder, file or URL.")
    where = os.fspath(location)
    if isinstance(like, TableData):
        return TableSite(table=where)
    site = _records_at(where, like)
    if like.facts is None:
        return site
    if location_of(site) == location_of(like):
        return site.model_copy(update={"facts": like.facts})
    beside = Path(where) / Path(like.facts.table).name
    moved = like.facts.model_copy(update={"table": str(beside.absolute())})
    return site.model_copy(update={"facts": moved if beside.is_file() else None})


def _records_at(where: str, like: RecordsData) -> RecordsSite:
    """Records that show no sign of their format are taken to be in the model's own."""
    is_remote = "://" in where or where.startswith("${")
    location = where if is_remote else Path(os.path.abspath(os.path.expanduser(where)))
    if isinstance(location, Path) and not location.exists():
        raise DataError(f"{where} does not exist.")
    own = type(adapter_for(like))
    found = next((a for a in (own, *adapters().values()) if a.recognises(location, like)), own)
    # A password may be typed here, so the URL skips the check that specs get.
    site: RecordsSite = SITES[found.key].model_construct(
        **found.keys_at(location, like), as_of=None
    )
    return site
