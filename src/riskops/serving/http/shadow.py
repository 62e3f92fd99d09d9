"""Scoring challengers, after the caller has had the champion's answer."""

import threading
from collections import defaultdict
from collections.abc import Sequence

from riskops.prediction_log import Logged, PredictionLog
from riskops.serving.http.jobs import Job, score_batches
from riskops.serving.http.model_cache import Challenger
from riskops.serving.scorer import Scorer

_MAX_BYTES = 32 << 20
_JOBS_AT_ONCE = 256
_OVERLOADED = "The server was too busy."


class Shadow:
    """Requests pile up between calls to `flush`, so a challenger costs few passes."""

    def __init__(self, log: PredictionLog) -> None:
        self._log = log
        self._lock = threading.Lock()
        self._jobs: dict[Challenger, list[Job]] = defaultdict(list)
        self._bytes = 0

    def enqueue(self, challenger: Challenger, answered: Job) -> None:
        with self._lock:
            if has_room := self._bytes < _MAX_BYTES:
                self._bytes += answered.size
                job = Job(answered.rows, answered.caller, answered.size, logged=answered.logged)
                self._jobs[challenger].append(job)
        if not has_room:
            version = challenger.version if isinstance(challenger, Scorer) else challenger
            self._log.append_unscored(version, answered.logged, _OVERLOADED)

    def flush(self) -> None:
        with self._lock:
            waiting, self._jobs, self._bytes = self._jobs, defaultdict(list), 0
        for challenger, jobs in waiting.items():
            if not isinstance(challenger, Scorer):
                self._log.append_unscored(challenger, _champions(jobs), "It would not load.")
                continue
            step = _JOBS_AT_ONCE if challenger.builder.is_quick else 1
            for start in range(0, len(jobs), step):
                self._score(challenger, jobs[start : start + step])

    def _score(self, scorer: Scorer, jobs: list[Job]) -> None:
        for batch, _, scores in score_batches(scorer, jobs):
            self._log.append(scorer.version, scorer.bundle, scores, (), _champions(batch))
        for job in jobs:
            if job.error:
                self._log.append_unscored(scorer.version, job.logged, str(job.error))


def _champions(jobs: Sequence[Job]) -> list[Logged]:
    return [entry for job in jobs for entry in job.logged]
