"""Running jobs on this machine's cores, or on a Dask cluster."""

import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from dataclasses import replace

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from riskops.core.errors import RiskopsError
from riskops.spec import Spec
from riskops.training.fold_trainer import TrainingData
from riskops.training.folds import Split
from riskops.training.jobs import JobResult, run_job

JobResults = Iterator[tuple[Split, JobResult]]

_CONNECT_SECONDS = 15


def run_locally(
    spec: Spec, data: TrainingData, splits: list[Split], on_trial: Callable[[], None]
) -> JobResults:
    """Threads share the data, and the libraries do their work outside Python's lock."""
    stopping, cores = threading.Event(), cpu_count()
    data = replace(data, threads=max(cores // len(splits), 1))

    def on_trial_or_stop() -> None:
        if stopping.is_set():
            raise CancelledError
        on_trial()

    # A sum that BLAS shares among threads depends on their number.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(cores) as pool:
        jobs = {
            pool.submit(run_job, spec, data, split, on_trial_or_stop): split for split in splits
        }
        try:
            for job in as_completed(jobs):
                yield jobs[job], job.result()
        finally:
            stopping.set()
            pool.shutdown(cancel_futures=True)


def run_on_cluster(address: str, spec: Spec, data: TrainingData, splits: list[Split]) -> JobResults:
    try:
        import distributed
    except ImportError:
        raise RiskopsError(
            "`--cluster` needs Dask. Install riskops with its `cluster` extra."
        ) from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RiskopsError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client, warnings.catch_warnings():
        # As a task's argument the data stays with the scheduler, which sends it to each worker
        # once, and again to one that replaces a lost worker. Scattered data would be lost too.
        warnings.filterwarnings("ignore", "Sending large graph")
        remote_data = client.submit(_identity, data, pure=False)
        text = spec.resolved().model_dump_json()
        jobs = {
            client.submit(_remote_job, text, remote_data, split, pure=False): split
            for split in splits
        }
        for job in distributed.as_completed(jobs, loop=client.loop):
            try:
                yield jobs[job], job.result()
            except (distributed.KilledWorker, CancelledError) as error:
                cause = type(error).__name__
                raise RiskopsError(f"The cluster failed on {jobs[job].name}: {cause}.") from None


def _identity(data: TrainingData) -> TrainingData:
    return data


def _remote_job(spec: str, data: TrainingData, split: Split) -> JobResult:
    threadpool_limits(1, "blas")
    return run_job(Spec.model_validate_json(spec), data, split)
