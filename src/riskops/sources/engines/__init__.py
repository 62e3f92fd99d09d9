"""Fetching rows from files and databases, with filters pushed down. Always read-only."""

import re
from contextlib import ExitStack
from pathlib import Path

from riskops.core.errors import DataError
from riskops.sources.engines.database import Schemas, SourceDatabase
from riskops.sources.engines.duckdb import DuckDBFile
from riskops.sources.engines.folder import Folder
from riskops.sources.engines.postgres import Postgres
from riskops.sources.engines.workspace import Workspace


def open_database(
    db: Workspace, location: str, schemas: Schemas, stack: ExitStack
) -> SourceDatabase:
    if re.match("postgres(ql)?://", location):
        return Postgres(db, location, schemas, stack)
    if "://" in location or not Path(location).exists():
        raise DataError(f"{db.origin} is not a folder, a DuckDB file or a postgresql:// URL.")
    path = Path(location)
    return Folder(db, path) if path.is_dir() else DuckDBFile(db, path, schemas)
