"""The MLflow run of a training that is under way."""

import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import Self

from riskops.artifact.bundle import Bundle
from riskops.core.errors import RiskopsError
from riskops.registry.run_times import RunTimes
from riskops.registry.service import RegistryService
from riskops.registry.state import Version


class TrainingRun:
    """A context that ends in `register`, or else leaves a failed run.

    The run is created on a thread, so that the training need not wait for MLflow.
    """

    def __init__(self, service: RegistryService, name: str, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self._service, self._started, self._registered = service, time.time(), False
        pool = ThreadPoolExecutor(1, "mlflow")
        self._starting = pool.submit(service.start_run, name, self._started)
        pool.shutdown(wait=False)

    def register(self, bundle: Bundle, fold_times: Mapping[str, tuple[float, float]]) -> Version:
        times = RunTimes(self._started, dict(fold_times))
        version = self._service.register(bundle.files, self._run_id(), times)
        self._registered = True
        return version

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """Nothing of the error is sent, since its text can hold a patient's values."""
        with self._cleanup, suppress(RiskopsError):  # The training's own error is the one to show.
            if not self._registered and (run := self._run_id()):
                self._service.fail_run(run, interrupted=kind is KeyboardInterrupt)

    def _run_id(self) -> str | None:
        """None if the registry was out of reach at the start. `register` then creates the run."""
        with suppress(RiskopsError):
            return self._starting.result()
        return None
