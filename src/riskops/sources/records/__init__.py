"""Patient records, whatever their form, as one relation of events in DuckDB."""

import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from riskops.core.settings import private_folder
from riskops.core.sql import connect
from riskops.sources.records.base import Records, Workspace
from riskops.sources.records.exports import ExportedRecords
from riskops.sources.records.meds import MedsRecords
from riskops.sources.records.omop import OmopRecords
from riskops.spec.data import AnyRecords, MedsData, OmopData

_MEMORY = "2GB"
"""Past this, DuckDB spills to the private store."""


@contextmanager
def open_records(data: AnyRecords, subjects: Sequence[str] | None = None) -> Iterator[Records]:
    """The source's records, or only those of some patients."""
    spill = private_folder("spill") / uuid.uuid4().hex
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, spill, ignore_errors=True)
        settings = {"temp_directory": str(spill), "memory_limit": _MEMORY}
        db = Workspace(stack.enter_context(connect(preserve_insertion_order=False, **settings)))
        if isinstance(data, OmopData):
            yield OmopRecords(db, data, subjects, stack)
        elif isinstance(data, MedsData):
            yield MedsRecords(db, data, subjects)
        else:
            yield ExportedRecords(db, data, subjects)
