"""Logging a training through MLflow's client: a parent run, and a child for each outer fold."""

import logging
import math
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunInfo, RunTag
from mlflow.exceptions import MlflowException

from riskops.artifact.bundle import FOLDER, MODEL_PATH, Bundle
from riskops.core.errors import RefusedError, RiskopsError
from riskops.model.tuning import SearchResult
from riskops.registry.mlflow import environment
from riskops.registry.mlflow.flavor import save_model
from riskops.registry.mlflow.schema import add_default_experiment
from riskops.registry.mlflow.sync import update_locations
from riskops.registry.run_times import RunTimes
from riskops.registry.storage import Storage


def import_stores() -> None:
    """The client would import these only when first used."""
    for store in ("tracking", "model_registry"):
        import_module(f"mlflow.store.{store}.sqlalchemy_store")


@contextmanager
def open_client(storage: Storage) -> Iterator[MlflowClient]:
    """It has connections of its own, so never use it inside one of our write transactions."""
    with storage.write_transaction() as (connection, _):
        add_default_experiment(connection)
        update_locations(connection, storage)
    logging.getLogger("mlflow.store").setLevel(logging.WARNING)
    logging.getLogger("mlflow.store.db.utils").setLevel(logging.CRITICAL)  # It raises them too.
    try:
        yield MlflowClient(storage.database.uri, storage.database.uri)
    except MlflowException as error:
        cause = str(error.message).partition("\n")[0]
        raise RiskopsError(f"MLflow could not write to the registry: {cause}") from None


def start_run(
    client: MlflowClient, storage: Storage, name: str, author: str, started: float
) -> RunInfo:
    if found := client.get_experiment_by_name(name):
        experiment = found.experiment_id
        if found.lifecycle_stage != "active":
            client.restore_experiment(experiment)
    else:
        experiment = client.create_experiment(name, storage.experiment_folder(name).as_uri())
    run: RunInfo = client.create_run(
        experiment, _milliseconds(started), {"mlflow.user": author}, name
    ).info
    return run


def warm_up(client: MlflowClient, storage: Storage) -> None:
    """The slow first steps of registering, taken while the training runs."""
    environment.cached_wheel(storage)
    environment.pinned_dependencies()
    client.search_registered_models(max_results=1)


def own_run(client: MlflowClient, storage: Storage, run_id: str, author: str) -> RunInfo:
    """A run that this user started with riskops, and that no version in the ledger has."""
    run = client.get_run(run_id)
    info: RunInfo = run.info
    name = client.get_experiment(info.experiment_id).name
    if (
        info.user_id != author
        or info.artifact_uri != storage.run_folder(name, info.run_id).as_uri()
        or "mlflow.parentRunId" in run.data.tags
        or any(version.run == info.run_id for version in storage.state().versions())
    ):
        raise RefusedError(f"The run {info.run_id} is not an unfinished training of {author}'s.")
    return info


def log_training(
    client: MlflowClient, storage: Storage, run: RunInfo, bundle: Bundle, times: RunTimes
) -> None:
    spec, record = bundle.spec, bundle.record
    folder, metric = storage.run_folder(spec.name, run.run_id), spec.validation.metric
    if run.status != "RUNNING" or run.artifact_uri != folder.as_uri() or folder.exists():
        raise RefusedError(f"The run {run.run_id} is not an unfinished training of `{spec.name}`.")
    tags = {
        "riskops.data_fingerprint": record.data_fingerprint,
        "riskops.spec_fingerprint": record.spec_fingerprint,
        **{f"library.{name}": version for name, version in record.libraries.items()},
    }
    metrics = {
        f"{side}.{name}": value.estimate
        for side in ("model", "baseline", "difference")
        for name, value in getattr(bundle.evidence, side).items()
    }
    metrics |= {"rows": record.rows, "events": record.events}
    _log_search(client, run, record.final, metric, metrics, tags)
    for fold in record.folds:
        if fold.name in times.folds:
            start, end = map(_milliseconds, times.folds[fold.name])
            family = {"mlflow.user": run.user_id, "mlflow.parentRunId": run.run_id}
            child = client.create_run(run.experiment_id, start, family, fold.name).info
            _log_search(client, child, fold, metric, {f"held_out.{metric}": fold.held_out_score})
            client.set_terminated(child.run_id, end_time=end)
    with tempfile.TemporaryDirectory(dir=storage.settings.private_folder()) as draft:
        save_model(bundle, Path(draft), run.run_id, storage.settings)
        client.log_artifacts(run.run_id, draft, MODEL_PATH)
    environment.link_wheel(storage, folder / MODEL_PATH)
    _flush(folder / MODEL_PATH)
    Bundle.read(folder / MODEL_PATH / FOLDER).verified(bundle.digest, "the new version")


def _log_search(
    client: MlflowClient,
    run: RunInfo,
    search: SearchResult,
    metric: str,
    metrics: Mapping[str, float | None],
    tags: Mapping[str, str] = {},
) -> None:
    """MLflow shows a metric's last step as its value, so the chosen trial is repeated there."""
    scores = [trial.score for trial in (*search.trials, search.best)]
    points = [(key, value, 0) for key, value in metrics.items()]
    points += [(f"trial.{metric}", score, step) for step, score in enumerate(scores)]
    chosen = {
        "algorithm": search.best.algorithm,
        "calibration": search.calibration,
        "chosen_trial": search.best.number,
    }
    client.log_batch(
        run.run_id,
        [
            Metric(key, float(value), run.start_time, step)
            for key, value, step in points
            if value is not None and math.isfinite(value)
        ],
        [Param(key, str(value)) for key, value in (chosen | search.best.settings).items()],
        [RunTag(key, value) for key, value in tags.items()],
    )
    trials = search.model_dump_json(indent=1, exclude={"trials": {"__all__": {"error"}}})
    client.log_text(run.run_id, trials, "trials.json")


def _flush(folder: Path) -> None:
    """The files must be on disk before the ledger names them, and MLflow does not see to that."""
    for file in filter(Path.is_file, folder.rglob("*")):
        file.chmod(0o600)
        with file.open("rb") as written:
            os.fsync(written.fileno())


def _milliseconds(seconds: float) -> int:
    return round(seconds * 1000)
