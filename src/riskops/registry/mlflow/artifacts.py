"""Where the server keeps artifacts. Sealed files stay on its disk, wherever the others are."""

import logging
from importlib.util import find_spec
from pathlib import Path

import sqlalchemy as sa

from riskops.core.errors import RiskopsError
from riskops.registry.mlflow.tables import RUNS
from riskops.registry.storage import Storage

DESTINATION = "MLFLOW_ARTIFACTS_DESTINATION"
_PROXIED = "mlflow-artifacts:/"


def artifacts_destination(storage: Storage) -> str:
    """The place that `mlflow-artifacts:/` stands for, as in `mlflow server`."""
    variables, default = storage.settings.variables, Path("mlartifacts").absolute()
    passed = variables.get("_MLFLOW_SERVER_ARTIFACT_DESTINATION")  # Under `--app-name riskops`.
    if passed and Path(passed).absolute() != default:
        stated = passed
    else:
        stated = variables.get(DESTINATION, "")
    if stated.startswith("s3://") and not find_spec("boto3"):
        raise RiskopsError(f"{DESTINATION} is in S3. Install riskops with its `s3` extra.")
    return stated or _find(storage, [storage.artifacts, storage.folder / default.name, default])


def _find(storage: Storage, folders: list[Path]) -> str:
    """The first of the usual folders that holds any run's files."""
    query = sa.select(RUNS.c.artifact_uri).where(RUNS.c.artifact_uri.startswith(_PROXIED))
    with storage.database.transaction() as connection:
        paths = [uri.removeprefix(_PROXIED) for uri in connection.scalars(query)]
    for folder in folders:
        if any((folder / path.lstrip("/")).exists() for path in paths):
            return folder.as_uri()
    if paths:
        logging.getLogger(__name__).warning(
            f"No artifacts were found for {len(paths):,} runs in this database. If they have any, "
            f"set {DESTINATION} to the earlier server's --artifacts-destination."
        )
    return folders[0].as_uri()
