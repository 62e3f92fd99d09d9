"""Creating and checking MLflow's tables.

Its migrations take seconds, so their result on SQLite is shipped. After upgrading MLflow, run
`python -m riskops.registry.mlflow.schema` to write that file again.
"""

import json
import logging
import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

import sqlalchemy as sa

from riskops.core.errors import RiskopsError
from riskops.registry.mlflow.tables import EXPERIMENTS

SHIPPED = Path(__file__).with_suffix(".json")


def has_shipped_revision(connection: sa.Connection) -> bool:
    """Quick, since it does not import MLflow."""
    found = _revision(connection)
    return bool(found) and f"VALUES('{found}')" in SHIPPED.read_text()


def prepare_mlflow_tables(connection: sa.Connection) -> None:
    """Create them, or refuse those of another MLflow. Its client would migrate them unasked."""
    if not sa.inspect(connection).has_table(EXPERIMENTS.name):
        return _create_tables(connection)
    if has_shipped_revision(connection):
        return
    from alembic.script import ScriptDirectory

    scripts = ScriptDirectory(str(files("mlflow.store") / "db_migrations"))
    found, url = _revision(connection), connection.engine.url
    if found == scripts.get_current_head():
        return
    if found and found not in {script.revision for script in scripts.walk_revisions()}:
        raise RiskopsError(
            f"The database {url} is from a newer MLflow than {version('mlflow')}. Upgrade riskops."
        )
    raise RiskopsError(
        f"The database is from an older MLflow than {version('mlflow')}, and was not changed. "
        f"Back it up, and then run: mlflow db upgrade {url}"
    )


def add_default_experiment(connection: sa.Connection) -> None:
    """As the server would. MLflow's client would put its files in the working directory."""
    if not connection.execute(EXPERIMENTS.select().where(EXPERIMENTS.c.experiment_id == 0)).first():
        default = {"experiment_id": 0, "name": "Default", "lifecycle_stage": "active"}
        connection.execute(
            EXPERIMENTS.insert().values(**default, artifact_location="mlflow-artifacts:/0")
        )


def _revision(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    found: str | None = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
    return found


def _create_tables(connection: sa.Connection) -> None:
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
