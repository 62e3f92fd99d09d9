"""Logging a training run: a parent, a child for each outer fold, and the trials."""

import math
import time
import uuid
from collections.abc import Mapping
from dataclasses import dataclass

import sqlalchemy as sa

from riskops.artifact.bundle import MODEL_PATH, Bundle
from riskops.core.files import write_private
from riskops.model.tuning import SearchResult
from riskops.registry.pyfunc import save_model
from riskops.registry.schema import EXPERIMENTS, LATEST_METRICS, METRICS, PARAMS, RUN_TAGS, RUNS
from riskops.registry.storage import SEALED, Storage
from riskops.spec import Spec


def log_run(
    connection: sa.Connection, storage: Storage, bundle: Bundle, author: str
) -> dict[str, str]:
    """The ids of the experiment and of the parent run, whose artifacts hold the model."""
    spec, record, now = bundle.spec, bundle.record, int(time.time() * 1000)
    experiment = _experiment(connection, storage, spec.name, now)
    runs = _Runs(connection, storage, spec, experiment, author, now)
    tags = {
        "riskops.data_fingerprint": record.data_fingerprint,
        "riskops.spec_fingerprint": record.spec_fingerprint,
        **{f"library.{name}": version for name, version in record.libraries.items()},
    }
    figures = {
        f"{side}.{name}": figure.estimate
        for side in ("model", "baseline", "difference")
        for name, figure in getattr(bundle.evidence, side).items()
    }
    figures |= {"rows": record.rows, "events": record.events}
    parent = runs.add(spec.name, record.final, figures, tags)
    for fold in record.folds:
        score = {f"held_out.{spec.validation.metric}": fold.held_out_score}
        runs.add(fold.name, fold, score, {"mlflow.parentRunId": parent})
    save_model(bundle, storage.run_folder(spec.name, parent) / MODEL_PATH)
    return {"experiment": str(experiment), "run": parent}


def _experiment(connection: sa.Connection, storage: Storage, name: str, now: int) -> int:
    query = sa.select(EXPERIMENTS.c.experiment_id).where(EXPERIMENTS.c.name == name)
    if connection.scalar(query) is None:
        connection.execute(
            EXPERIMENTS.insert().values(
                name=name,
                artifact_location=(storage.artifacts / SEALED / name).as_uri(),
                lifecycle_stage="active",
                creation_time=now,
                last_update_time=now,
            )
        )
    return int(connection.execute(query).scalar_one())


@dataclass(frozen=True)
class _Runs:
    connection: sa.Connection
    storage: Storage
    spec: Spec
    experiment: int
    author: str
    now: int

    def add(
        self,
        name: str,
        search: SearchResult,
        figures: Mapping[str, float | None],
        tags: dict[str, str],
    ) -> str:
        run = uuid.uuid4().hex
        folder = self.storage.run_folder(self.spec.name, run)
        folder.mkdir(parents=True)
        write_private(folder / "trials.json", search.model_dump_json(indent=1).encode())
        self.connection.execute(
            RUNS.insert().values(
                run_uuid=run,
                name=name,
                experiment_id=self.experiment,
                user_id=self.author,
                status="FINISHED",
                lifecycle_stage="active",
                start_time=self.now,
                end_time=self.now,
                artifact_uri=folder.as_uri(),
            )
        )
        chosen = {"algorithm": search.best.algorithm, "calibration": search.calibration}
        named = {"mlflow.user": self.author, "mlflow.runName": name}
        for table, pairs in ((PARAMS, chosen | search.best.settings), (RUN_TAGS, tags | named)):
            rows = [{"run_uuid": run, "key": key, "value": str(v)} for key, v in pairs.items()]
            self.connection.execute(table.insert(), rows)
        points = [(key, value, 0) for key, value in figures.items()]
        points += [
            (f"trial.{self.spec.validation.metric}", t.score, t.number) for t in search.trials
        ]
        self._add_metrics(run, points)
        return run

    def _add_metrics(self, run: str, points: list[tuple[str, float | None, int]]) -> None:
        shared = {"run_uuid": run, "timestamp": self.now, "is_nan": False}
        history = [
            {**shared, "key": key, "value": float(value), "step": step}
            for key, value, step in sorted(set(points), key=lambda point: point[2])
            if value is not None and math.isfinite(value)
        ]
        if history:
            latest = {point["key"]: point for point in history}
            self.connection.execute(METRICS.insert(), history)
            self.connection.execute(LATEST_METRICS.insert(), list(latest.values()))
