"""One adapter for each format of patient records. Nothing else asks which format it has."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from riskops.core.errors import DataError, SourceError
from riskops.core.settings import Settings
from riskops.sources.adapter import Adapter
from riskops.sources.engines.workspace import open_workspace
from riskops.sources.events import EventSource, UnknownIdError
from riskops.spec.data import RecordsData, source_key


@cache
def adapters() -> dict[str, type[Adapter[Any]]]:
    """Every adapter in this package, under its key."""
    modules = (import_module(f"{__name__}.{found.name}") for found in iter_modules(__path__))
    return {module.ADAPTER.key: module.ADAPTER for module in modules}


def adapter_for(data: RecordsData) -> Adapter[Any]:
    return adapters()[str(source_key(data))](data)


@contextmanager
def open_source(
    data: RecordsData, settings: Settings, subjects: Sequence[str] | None = None
) -> Iterator[EventSource]:
    """The source's records, or only those of some patients."""
    with ExitStack() as stack:
        db = stack.enter_context(open_workspace(settings))
        try:
            source = adapter_for(data).open(db, settings, subjects, stack)
        except UnknownIdError:
            raise
        except DataError as error:
            raise SourceError(str(error)) from None
        yield source
