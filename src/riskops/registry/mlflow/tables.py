"""The MLflow tables that are used without its client.

A decision changes an alias in the ledger's transaction, which the client cannot join. Commands
that only read or decide also avoid the second that importing MLflow takes.
"""

import sqlalchemy as sa


def _table(name: str, columns: str) -> sa.TableClause:
    return sa.table(name, *map(sa.column, columns.split()))


MODELS = _table("registered_models", "name")
MODEL_TAGS = _table("registered_model_tags", "name key")
VERSIONS = _table(
    "model_versions",
    "name version user_id description current_stage source storage_location run_id",
)
VERSION_TAGS = _table("model_version_tags", "name version key value")
ALIASES = _table("registered_model_aliases", "name alias version")
EXPERIMENTS = _table("experiments", "experiment_id name artifact_location lifecycle_stage")
RUNS = _table("runs", "run_uuid experiment_id artifact_uri")
WEBHOOKS = _table("webhooks", "status deleted_timestamp")
USERS = _table("users", "username password_hash")

MANAGED_TAG = "riskops.managed"
STATUS_TAG = "riskops.status"
INCOMPLETE = "incomplete"
"""A version's status until the transaction that writes its ledger entry."""


def read_aliases(connection: sa.Connection) -> dict[tuple[str, str], int]:
    return {(name, alias): number for name, alias, number in connection.execute(ALIASES.select())}


def read_versions(connection: sa.Connection) -> set[tuple[str, int]]:
    """MLflow keeps the row of a deleted version. Those are left out."""
    query = sa.select(VERSIONS.c.name, VERSIONS.c.version)
    rows = connection.execute(query.where(VERSIONS.c.current_stage != "Deleted_Internal"))
    return {(name, number) for name, number in rows}


def incomplete_versions(connection: sa.Connection) -> set[tuple[str, int]]:
    """Those whose registration is under way, or was cut short."""
    tag = VERSION_TAGS.c
    query = sa.select(tag.name, tag.version).where(tag.key == STATUS_TAG, tag.value == INCOMPLETE)
    tagged = {(name, number) for name, number in connection.execute(query)}
    return tagged & read_versions(connection)
