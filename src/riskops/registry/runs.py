"""Logging a training run: a parent, a child for each outer fold, and the trials."""

import tempfile
import time
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Metric, Param

from riskops.registry.bundle import Bundle
from riskops.registry.pyfunc import save_model
from riskops.training.results import Search

MODEL_PATH = "model"


def log_run(client: MlflowClient, experiment: str, bundle: Bundle, author: str) -> str:
    """The parent run's id. Its artifacts hold the model."""
    spec, record = bundle.spec, bundle.record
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
        for fold in record.folds:
            child_tags = {"mlflow.parentRunId": parent, "mlflow.user": author}
            child = client.create_run(experiment, run_name=fold.name, tags=child_tags).info.run_id
            score = fold.held_out_score
            held_out = {} if score is None else {f"held_out.{spec.validation.metric}": score}
            _log_search(client, child, fold, spec.validation.metric, held_out)
            client.set_terminated(child)
        with tempfile.TemporaryDirectory() as folder:
            save_model(bundle, Path(folder))
            client.log_artifacts(parent, folder, MODEL_PATH)
    except BaseException:
        client.set_terminated(parent, "FAILED")
        raise
    client.set_terminated(parent)
    return parent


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
    client.log_text(run, search.model_dump_json(indent=1), "trials.json")
