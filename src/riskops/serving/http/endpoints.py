"""One worker's state, and what each route does with it."""

import time
from contextlib import closing
from typing import Any

from pydantic import ValidationError

from riskops.core.errors import DataError, SourceError, did_you_mean
from riskops.core.settings import Settings
from riskops.prediction_log import LogError, Outcome, PredictionLog
from riskops.serving.http import metrics
from riskops.serving.http.background_tasks import BackgroundTasks, Task
from riskops.serving.http.batcher import Batcher
from riskops.serving.http.errors import HttpError
from riskops.serving.http.garbage import GarbageCollector
from riskops.serving.http.model_cache import ModelCache, Served
from riskops.serving.http.openapi import describe
from riskops.serving.http.request_body import parse_body
from riskops.serving.http.shadow import Shadow
from riskops.serving.keys import Key, KeyStore, digest
from riskops.serving.retention import check_retention, read_retention

_POLL_SECONDS = 1
_PRUNE_SECONDS = 3600
_SOURCE_FAULT_SECONDS = 60
_WITHOUT_DETAILS = {
    Task.KEYS: "The keys cannot be read.",
    Task.REGISTRY: "The registry cannot be read.",
    Task.VERSION: "A version will not load.",
    Task.LOG: "The prediction log cannot be written.",
}


class Endpoints:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._key_store = settings, KeyStore(settings)
        self.model_cache, self.background_tasks, self._log = (
            ModelCache(settings),
            BackgroundTasks(),
            PredictionLog(settings),
        )
        self._shadow = Shadow(self._log)
        self.batcher = Batcher(self._log, self._shadow)
        self._retention = read_retention(settings)
        self._keys: dict[str, Key] = {}
        self._source_faults: dict[str, tuple[float, str]] = {}
        self._garbage = GarbageCollector()
        self.background_tasks.every(_POLL_SECONDS, Task.KEYS, self._read_keys)
        self.background_tasks.every(_POLL_SECONDS, Task.REGISTRY, self._sync_registry)
        self.background_tasks.every(_POLL_SECONDS, Task.LOG, self._log.check)
        self.background_tasks.every(_POLL_SECONDS / 2, Task.CHALLENGER, self._shadow.flush)
        # On a connection of its own, so that replies seldom wait for the disk.
        self.background_tasks.every(
            _POLL_SECONDS / 2, Task.CHECKPOINT, PredictionLog(settings).checkpoint
        )
        self.background_tasks.every(_PRUNE_SECONDS, Task.PRUNING, self._prune, now=False)

    def limit_gc_pauses(self) -> None:
        """This changes the whole process, so only a server's worker should call it."""
        self.background_tasks.every(_POLL_SECONDS / 2, Task.GC, self._garbage.collect)

    def close(self) -> None:
        self.background_tasks.stop()
        self.batcher.close()
        self.background_tasks.attempt(Task.CHALLENGER, self._shadow.flush)

    def authenticate(self, authorization: bytes) -> Key:
        scheme, _, secret = authorization.partition(b" ")
        offered = digest(secret.strip()) if scheme.lower() == b"bearer" else ""
        tasks = self.background_tasks
        if offered and offered not in self._keys:
            if Task.KEYS not in tasks.problems:
                tasks.attempt(Task.KEYS, self._read_keys)  # A new key works at once.
            if Task.KEYS in tasks.problems:
                raise HttpError(503, _WITHOUT_DETAILS[Task.KEYS])
        key = self._keys.get(offered)
        if key is None:
            raise HttpError(401, "Send `Authorization: Bearer KEY` with a valid key.")
        return key

    def served(self, key: Key, name: str) -> Served:
        _check_scope(key, name)
        if served := self.model_cache.served.get(name):
            return served
        if not self.model_cache.has_synced or name in self.model_cache.errors:
            raise HttpError(503, "That model cannot be served now. /health says why.")
        raise HttpError(
            404, f"No approved model has that name.{did_you_mean(name, self.allowed_models(key))}"
        )

    def allowed_models(self, key: Key) -> dict[str, Served]:
        return {
            name: each for name, each in sorted(self.model_cache.served.items()) if key.allows(name)
        }

    def models(self, key: Key) -> dict[str, Any]:
        return {
            "models": [describe(served.champion) for served in self.allowed_models(key).values()]
        }

    async def predict(self, served: Served, body: bytes, key: Key) -> bytes:
        self._garbage.note_request()
        version = served.champion.version
        try:
            count, reply = await self.batcher.predict(served, body, key.name)
        except LogError as error:
            self.background_tasks.report(Task.LOG, str(error))
            raise
        except SourceError as error:
            self._source_faults[version.name] = time.monotonic(), str(error)
            raise
        metrics.predictions(version.name, version.number).inc(count)
        return reply

    def record_outcomes(self, name: str, body: bytes, key: Key) -> dict[str, Any]:
        """They are taken for a withdrawn model too, since its patients are still followed."""
        _check_scope(key, name)
        if name not in self.model_cache.served and not self._log.versions(name):
            raise HttpError(404, "No model of that name is served, or has given a prediction.")
        outcomes = []
        for i, sent in enumerate(parse_body(body, "outcomes")[0], 1):
            try:
                outcomes.append(Outcome.model_validate(sent))
            except ValidationError as error:
                first = error.errors()[0]
                place = "".join(f", `{str(part)[:50]}`" for part in first["loc"][:1])
                message = str(first.get("ctx", {}).get("error", first["msg"])).rstrip(".")
                raise DataError(f"Outcome {i}{place}: {message}.") from None
        served = self.model_cache.served.get(name)
        zone = served.champion.model.plan.time_zone if served else None
        unmatched = self._log.record_outcomes(name, outcomes, key.name, zone)
        return {"model": name, "recorded": len(outcomes) - len(unmatched), "unmatched": unmatched}

    def is_ready(self) -> bool:
        has_models = self.model_cache.has_synced or bool(self.model_cache.served)
        return has_models and Task.LOG not in self.background_tasks.problems

    def health(self, details: bool = False) -> dict[str, Any]:
        """An error's own words can name paths and hosts, so they are only for those with a key."""
        problems = [
            text if details else _WITHOUT_DETAILS.get(task, f"The {task} task is failing.")
            for task, text in self.background_tasks.problems.items()
        ]
        if self.model_cache.served and not self.model_cache.has_synced:
            problems.append("These are the champions that were last verified, before this start.")
        problems += [f"Requests for {name} are stalled." for name in self.batcher.stalled_models()]
        problems += [
            f"The source of {name} cannot be read." + f" {text}" * details
            for name, (when, text) in self._source_faults.items()
            if time.monotonic() - when < _SOURCE_FAULT_SECONDS
        ]
        return {
            "status": "down" if not self.is_ready() else "degraded" if problems else "ok",
            "models": {
                n: each.champion.version.number for n, each in self.model_cache.served.items()
            },
            "problems": problems,
        }

    def _read_keys(self) -> None:
        keys = self._key_store.from_settings
        try:
            keys = self._key_store.valid()
        finally:  # Keys that cannot be read may hold a revocation.
            self._keys = keys

    def _sync_registry(self) -> None:
        self.model_cache.refresh()
        self.background_tasks.report(
            Task.VERSION, " ".join(self.model_cache.errors.values()) or None
        )
        self.background_tasks.attempt(Task.RETENTION, self._check_retention)

    def _check_retention(self) -> None:
        for served in self.model_cache.served.values():
            if self._retention is not None:
                check_retention(self._retention, served.champion.bundle.spec)

    def _prune(self) -> None:
        if self._retention is not None:
            with closing(PredictionLog(self._settings)) as log:
                log.prune(self._retention)


def _check_scope(key: Key, name: str) -> None:
    if not key.allows(name):
        raise HttpError(403, f"This key is only for {', '.join(key.models)}.")
