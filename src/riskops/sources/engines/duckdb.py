"""A DuckDB file, attached read-only."""

from pathlib import Path

from riskops.core.sql import literal
from riskops.sources.engines.database import DatabaseServer, Schemas
from riskops.sources.engines.workspace import Workspace


class DuckDBFile(DatabaseServer):
    prefix = "attached."

    def __init__(self, db: Workspace, file: Path, schemas: Schemas) -> None:
        super().__init__(db, schemas)
        db.run(f"ATTACH {literal(str(file))} AS attached (TYPE duckdb, READ_ONLY)")

    def _listing(self) -> list[tuple[str, ...]]:
        return self.db.run(
            """SELECT table_schema, table_name, column_name, data_type
            FROM information_schema.columns WHERE table_catalog = 'attached'"""
        )
