"""Creating MLflow's tables. Its migrations take seconds, so their result on SQLite is shipped.

After upgrading MLflow, run `python -m riskops.registry.mlflow.tables` to write that file again.
"""

import json
import logging
import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import sqlalchemy as sa

SHIPPED = Path(__file__).with_suffix(".json")


def create_mlflow_tables(connection: sa.Connection) -> None:
    if connection.dialect.name != "sqlite":
        return _run_migrations(connection.engine)
    for statement in json.loads(SHIPPED.read_bytes()).get(version("mlflow")) or sqlite_statements():
        connection.exec_driver_sql(statement)


def sqlite_statements() -> list[str]:
    """What the installed MLflow's migrations leave in an empty database."""
    with tempfile.TemporaryDirectory() as folder:
        _run_migrations(sa.create_engine(f"sqlite:///{folder}/new.db", poolclass=sa.NullPool))
        with closing(sqlite3.connect(f"{folder}/new.db")) as database:
            return [" ".join(statement.split()) for statement in database.iterdump()][1:-1]


def _run_migrations(engine: sa.Engine) -> None:
    from mlflow.store.db.utils import _initialize_tables

    logging.getLogger("mlflow").setLevel(logging.WARNING)
    _initialize_tables(engine)


if __name__ == "__main__":
    SHIPPED.write_text(json.dumps({version("mlflow"): sqlite_statements()}, indent=0) + "\n")
