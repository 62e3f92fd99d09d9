"""One worker's state, and what each route does with it."""

from contextlib import closing
from typing import Any

from pydantic import ValidationError

from riskops.core.errors import DataError, did_you_mean
from riskops.serving import metrics
from riskops.serving.desk import Desk
from riskops.serving.keys import Key, digest, environment_key, last_change, valid_keys
from riskops.serving.limits import Refusal
from riskops.serving.log import LogError, Outcome, PredictionLog
from riskops.serving.log.database import Database
from riskops.serving.openapi import describe
from riskops.serving.retention import check_retention, read_retention
from riskops.serving.roster import Roster, Served
from riskops.serving.sent import read_body
from riskops.serving.shadow import Shadow
from riskops.serving.upkeep import Upkeep

_POLL_SECONDS = 1
_PRUNE_SECONDS = 3600


class Endpoints:
    def __init__(self) -> None:
        self.roster, self.upkeep, self._log = Roster(), Upkeep(), PredictionLog()
        self._shadow = Shadow(self._log)
        self.desk = Desk(self._log, self._shadow)
        self._retention = read_retention()
        self._keys: dict[str, Key] = {}
        self._keys_read = 0
        self.upkeep.every(_POLL_SECONDS, "keys", self._read_keys)
        self.upkeep.every(_POLL_SECONDS, "registry", self._follow_registry)
        self.upkeep.every(_POLL_SECONDS, "log", self._log.check)
        self.upkeep.every(_POLL_SECONDS / 2, "challenger", self._shadow.catch_up)
        # On a connection of its own, so that replies seldom wait for the disk.
        self.upkeep.every(_POLL_SECONDS / 2, "checkpoint", Database().checkpoint)
        self.upkeep.every(_PRUNE_SECONDS, "pruning", self._prune, now=False)

    def close(self) -> None:
        self.upkeep.stop()
        self.desk.close()
        self.upkeep.attempt("challenger", self._shadow.catch_up)

    def caller(self, authorization: bytes) -> Key:
        scheme, _, secret = authorization.partition(b" ")
        offered = digest(secret.strip()) if scheme.lower() == b"bearer" else ""
        if offered not in self._keys and last_change() != self._keys_read:
            self.upkeep.attempt("keys", self._read_keys)  # A new key works at once.
        key = self._keys.get(offered)
        if key is None:
            raise Refusal(401, "Send `Authorization: Bearer KEY` with a valid key.")
        return key

    def served(self, key: Key, name: str) -> Served:
        _check_scope(key, name)
        if served := self.roster.served.get(name):
            return served
        if not self.roster.has_heard or name in self.roster.faults:
            raise Refusal(503, "That model cannot be served now. /health says why.")
        raise Refusal(
            404, f"No approved model has that name.{did_you_mean(name, self.open_to(key))}"
        )

    def open_to(self, key: Key) -> dict[str, Served]:
        return {name: each for name, each in sorted(self.roster.served.items()) if key.allows(name)}

    def models(self, key: Key) -> dict[str, Any]:
        return {"models": [describe(served.champion) for served in self.open_to(key).values()]}

    async def predict(self, served: Served, body: bytes, key: Key) -> bytes:
        try:
            count, reply = await self.desk.predict(served, body, key.name)
        except LogError as error:
            self.upkeep.report("log", str(error))
            raise
        version = served.champion.version
        metrics.predictions(version.name, version.number).inc(count)
        return reply

    def record_outcomes(self, name: str, body: bytes, key: Key) -> dict[str, Any]:
        """They are taken for a withdrawn model too, since its patients are still followed."""
        _check_scope(key, name)
        if name not in self.roster.served and not self._log.versions(name):
            raise Refusal(404, "No model of that name is served, or has given a prediction.")
        outcomes = []
        for i, sent in enumerate(read_body(body, "outcomes")[0], 1):
            try:
                outcomes.append(Outcome.model_validate(sent))
            except ValidationError as error:
                first = error.errors()[0]
                place = "".join(f", `{str(part)[:50]}`" for part in first["loc"][:1])
                message = first["msg"].removeprefix("Value error, ").rstrip(".")
                raise DataError(f"Outcome {i}{place}: {message}.") from None
        unmatched = self._log.record_outcomes(name, outcomes, key.name)
        return {"model": name, "recorded": len(outcomes) - len(unmatched), "unmatched": unmatched}

    def is_ready(self) -> bool:
        return self.roster.has_heard and "log" not in self.upkeep.problems

    def health(self) -> dict[str, Any]:
        problems = list(self.upkeep.problems.values())
        return {
            "status": "down" if not self.is_ready() else "degraded" if problems else "ok",
            "models": {n: each.champion.version.number for n, each in self.roster.served.items()},
            "problems": problems,
        }

    def _read_keys(self) -> None:
        keys, self._keys_read = environment_key(), last_change()
        try:
            keys = valid_keys()
        finally:  # A file that cannot be read may hold a revocation.
            self._keys = keys

    def _follow_registry(self) -> None:
        self.roster.refresh()
        self.upkeep.report("version", " ".join(self.roster.faults.values()) or None)
        self.upkeep.attempt("retention", self._check_retention)

    def _check_retention(self) -> None:
        for served in self.roster.served.values():
            if self._retention is not None:
                check_retention(self._retention, served.champion.bundle.spec)

    def _prune(self) -> None:
        if self._retention is not None:
            with closing(PredictionLog()) as log:
                log.prune(self._retention)


def _check_scope(key: Key, name: str) -> None:
    if not key.allows(name):
        raise Refusal(403, f"This key is only for {', '.join(key.models)}.")
