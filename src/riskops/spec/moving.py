"""Pointing a spec at other data than it states."""

import os

from riskops.core.errors import DataError
from riskops.spec.data import source_key
from riskops.spec.fields import locate
from riskops.spec.root import Spec
from riskops.spec.sites import site_at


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
        if _source(site) == _source(spec.data):
            stated = {field: getattr(site, field) for field in site.model_fields_set}
            kept = {k: v for k, v in stated.items() if k in type(there).model_fields}
            sites[name] = there.model_copy(update=kept | {key: getattr(there, key)})
        elif not _is_absent(_source(site)):
            sites[name] = site
    validation = spec.validation.model_copy(update={"external": sites})
    return moved.model_copy(update={"validation": validation})


def _source(data: object) -> object:
    return getattr(data, str(source_key(data)))


def _is_absent(source: object) -> bool:
    is_path = isinstance(source, str) and "://" not in source and "${" not in source
    return is_path and not os.path.exists(str(source))
