"""A DuckDB file, attached read-only."""

from pathlib import Path

from riskops.core.sql import literal
from riskops.sources.engines.database import LISTING, DatabaseServer
from riskops.sources.engines.workspace import Workspace


class DuckDBFile(DatabaseServer):
    prefix = "attached."

    def __init__(self, db: Workspace, file: Path, schema: str | None) -> None:
        super().__init__(db)
        self.schema = schema
        db.run(f"ATTACH {literal(str(file))} AS attached (TYPE duckdb, READ_ONLY)")

    def _listing(self) -> list[tuple[str, ...]]:
        return self.db.run(f"{LISTING} WHERE table_catalog = 'attached'")
