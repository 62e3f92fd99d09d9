"""The registry's tables: MLflow's, and the ledger with its migrations."""

import sqlalchemy as sa

from riskops.core.errors import RiskopsError
from riskops.registry.mlflow.tables import create_mlflow_tables


def _table(name: str, columns: str) -> sa.TableClause:
    return sa.table(name, *map(sa.column, columns.split()))


LEDGER = _table(
    "riskops_ledger",
    "position time actor signed_in action model version digest reason detail previous hash",
)
# These are MLflow's. Writing them directly puts a change and its ledger entry in one transaction,
# and spares each command the seconds that importing MLflow takes.
MODELS = _table("registered_models", "name creation_time last_updated_time description")
VERSIONS = _table(
    "model_versions",
    "name version creation_time last_updated_time description user_id current_stage source "
    "storage_location run_id status",
)
TAGS = _table("model_version_tags", "name version key value")
ALIASES = _table("registered_model_aliases", "name alias version")
EXPERIMENTS = _table(
    "experiments",
    "experiment_id name artifact_location lifecycle_stage creation_time last_update_time",
)
RUNS = _table(
    "runs",
    "run_uuid name experiment_id user_id status lifecycle_stage start_time end_time artifact_uri",
)
RUN_TAGS = _table("tags", "run_uuid key value")
PARAMS = _table("params", "run_uuid key value")
METRICS = _table("metrics", "run_uuid key value step timestamp is_nan")
LATEST_METRICS = _table("latest_metrics", "run_uuid key value step timestamp is_nan")
USERS = _table("users", "username password_hash")

_REFUSAL = "The ledger is append-only"


def _create_ledger(connection: sa.Connection) -> None:
    run = connection.exec_driver_sql
    run(
        """CREATE TABLE riskops_ledger (
            position INTEGER PRIMARY KEY, time TEXT NOT NULL, actor TEXT NOT NULL,
            signed_in BOOLEAN NOT NULL, action TEXT NOT NULL, model TEXT, version INTEGER,
            digest TEXT, reason TEXT NOT NULL, detail TEXT NOT NULL, previous TEXT NOT NULL,
            hash TEXT NOT NULL)"""
    )
    if connection.dialect.name == "sqlite":
        for change in ("update", "delete"):
            run(
                f"""CREATE TRIGGER riskops_no_{change} BEFORE {change} ON riskops_ledger
                    BEGIN SELECT RAISE(ABORT, '{_REFUSAL}'); END"""
            )
    else:
        run(
            f"""CREATE FUNCTION riskops_refuse() RETURNS trigger LANGUAGE plpgsql
                AS $$ BEGIN RAISE EXCEPTION '{_REFUSAL}'; END $$"""
        )
        run(
            """CREATE TRIGGER riskops_no_change BEFORE UPDATE OR DELETE OR TRUNCATE
               ON riskops_ledger EXECUTE FUNCTION riskops_refuse()"""
        )


MIGRATIONS = [_create_ledger]
"""Add steps at the end and change none. The schema's version is the number of steps taken."""


def schema_version(connection: sa.Connection) -> int:
    if not sa.inspect(connection).has_table("riskops_schema"):
        return 0
    version = int(connection.scalar(sa.text("SELECT max(version) FROM riskops_schema")))
    if version > len(MIGRATIONS):
        raise RiskopsError(
            f"The registry's database has schema version {version}, and this riskops reads up to "
            f"{len(MIGRATIONS)}. Upgrade riskops."
        )
    return version


def migrate(connection: sa.Connection) -> None:
    """Bring the database up to date, within the caller's transaction."""
    done = schema_version(connection)
    if not sa.inspect(connection).has_table(VERSIONS.name):
        create_mlflow_tables(connection)
    connection.exec_driver_sql("CREATE TABLE IF NOT EXISTS riskops_schema (version INTEGER)")
    for version, step in enumerate(MIGRATIONS[done:], done + 1):
        step(connection)
        connection.exec_driver_sql(f"INSERT INTO riskops_schema VALUES ({version})")
