"""Creating a model version through MLflow's client, ahead of its ledger entry."""

from contextlib import suppress

from mlflow import MlflowClient
from mlflow.entities import RunInfo
from mlflow.exceptions import MlflowException

from riskops.artifact.bundle import MODEL_PATH
from riskops.registry.description import MAX_LENGTH, escape
from riskops.registry.mlflow.tables import (
    INCOMPLETE,
    MANAGED_TAG,
    STATUS_TAG,
    incomplete_versions,
)
from riskops.registry.state import Model
from riskops.registry.storage import Storage
from riskops.spec import Spec

_INCOMPLETE_PAGE = "### Registration did not finish\n\nThis version cannot be approved or served."


def create_version(client: MlflowClient, storage: Storage, run: RunInfo, spec: Spec) -> int:
    """Its number. The version is tagged as incomplete. The caller holds the registration lock."""
    name, about = spec.name, escape(spec.description, MAX_LENGTH // 6)
    recorded = storage.state().models.get(name, Model()).versions
    try:
        client.update_registered_model(name, about)
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        client.create_registered_model(name, {MANAGED_TAG: "true"}, about)
    with storage.database.transaction() as connection:
        abandoned = [n for model, n in incomplete_versions(connection) if model == name]
    for number in set(abandoned) - set(recorded):
        with suppress(MlflowException):  # Its run may have been deleted.
            client.set_terminated(str(client.get_model_version(name, str(number)).run_id), "FAILED")
        client.delete_model_version(name, str(number))
    while True:
        created = client.create_model_version(
            name,
            f"{run.artifact_uri}/{MODEL_PATH}",
            run.run_id,
            tags={STATUS_TAG: INCOMPLETE},
            description=_INCOMPLETE_PAGE,
            await_creation_for=0,
        )
        if (number := int(created.version)) > max(recorded, default=0):
            break
        # MLflow counts from 1 again if the model was deleted without the guard.
        client.delete_model_version(name, str(number))
    client.update_run(run.run_id, name=f"{name}/{number}")
    client.set_terminated(run.run_id)
    return number
