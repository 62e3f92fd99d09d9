"""Logging a training run: a parent, a child for each outer fold, and the trials."""

import logging
import time

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Metric, Param

from riskops.core.files import write_private
from riskops.registry.bundle import MODEL_PATH, Bundle
from riskops.registry.pyfunc import save_model
from riskops.registry.storage import SEALED, Storage
from riskops.training.results import Search


def log_run(storage: Storage, bundle: Bundle, author: str) -> dict[str, str]:
    """The ids of the experiment and of the parent run, whose artifacts hold the model."""
    spec, record = bundle.spec, bundle.record
    logging.getLogger("mlflow").setLevel(logging.WARNING)
    with FileLock(storage.folder / "experiments.lock"):
        client = MlflowClient(storage.database.uri, storage.database.uri)
        found = client.get_experiment_by_name(spec.name)
        location = (storage.artifacts / SEALED / spec.name).as_uri()
        experiment = found.experiment_id if found else client.create_experiment(spec.name, location)
    tags = {
        "mlflow.user": author,
        "riskops.data_fingerprint": record.data_fingerprint,
        "riskops.spec_fingerprint": record.spec_fingerprint,
        **{f"library.{name}": version for name, version in record.libraries.items()},
    }
    parent: str = client.create_run(experiment, run_name=spec.name, tags=tags).info.run_id
    try:
        figures = {
            f"{side}.{name}": figure.estimate
            for side in ("model", "baseline", "difference")
            for name, figure in getattr(bundle.evidence, side).items()
        }
        figures |= {"rows": record.rows, "events": record.events}
        _log_search(client, parent, record.final, spec.validation.metric, figures)
        searches = {parent: record.final}
        for fold in record.folds:
            child_tags = {"mlflow.parentRunId": parent, "mlflow.user": author}
            child = client.create_run(experiment, run_name=fold.name, tags=child_tags).info.run_id
            score = fold.held_out_score
            held_out = {} if score is None else {f"held_out.{spec.validation.metric}": score}
            _log_search(client, child, fold, spec.validation.metric, held_out)
            client.set_terminated(child)
            searches[child] = fold
        save_model(bundle, storage.run_folder(spec.name, parent) / MODEL_PATH)
        for run, search in searches.items():
            folder = storage.run_folder(spec.name, run)
            folder.mkdir(parents=True, exist_ok=True)
            write_private(folder / "trials.json", search.model_dump_json(indent=1).encode())
    except BaseException:
        client.set_terminated(parent, "FAILED")
        raise
    client.set_terminated(parent)
    return {"experiment": experiment, "run": parent}


def _log_search(
    client: MlflowClient, run: str, search: Search, metric: str, figures: dict[str, float]
) -> None:
    now = int(time.time() * 1000)
    metrics = [Metric(name, value, now, 0) for name, value in figures.items()]
    metrics += [
        Metric(f"trial.{metric}", trial.score, now, trial.number)
        for trial in search.trials
        if trial.score is not None
    ]
    chosen = {"algorithm": search.best.algorithm, "calibration": search.calibration}
    params = [Param(key, str(value)) for key, value in (chosen | search.best.settings).items()]
    client.log_batch(run, metrics, params)
