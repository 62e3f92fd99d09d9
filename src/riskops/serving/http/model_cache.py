"""The versions being served, kept in step with the registry."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from riskops.artifact.bundle import Bundle
from riskops.core.errors import RiskopsError
from riskops.core.settings import Settings
from riskops.registry.client import Registry, Standing, Version
from riskops.serving.http.last_verified import LastVerified
from riskops.serving.scorer import Scorer

Challenger = Scorer | Version
"""A bare version is one that would not load."""
_RETRY_SECONDS = 3


@dataclass(frozen=True)
class Served:
    champion: Scorer
    challenger: Challenger | None = None


class ModelCache:
    """One thread refreshes it. Others read `served`, which is replaced and never changed."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.served: dict[str, Served] = {}
        self.errors: dict[str, str] = {}
        """For each model, why what is served is not what the registry asks for."""
        self.has_synced = False
        self._last_verified = LastVerified(settings)
        self._failed: dict[Version, tuple[float, str]] = {}

    @cached_property
    def _registry(self) -> Registry:
        return Registry(self._settings)

    def refresh(self) -> None:
        """If the registry is down, this raises and the last good versions go on."""
        try:
            standings = self._registry.standings()
        except Exception:
            if not (self.has_synced or self.served):
                self._restore()
            raise
        # Loading takes time, so whatever must stop stops first.
        self.served = {
            name: served
            for name, served in self.served.items()
            if _is_still_approved(served.champion.version, standings.get(name, Standing()))
        }
        errors = {name: standing.fault for name, standing in standings.items() if standing.fault}
        for name, standing in standings.items():
            current = self.served.get(name)
            wanted = None if standing.fault else standing.champion
            champion = (wanted and self._load(wanted, current, errors)) or (
                current and current.champion
            )
            if not champion:
                continue
            self.served = self.served | {
                name: Served(champion, current.challenger if current else None)
            }
            wanted_challenger = (
                standing.challenger if standing.challenger != champion.version else None
            )
            challenger = wanted_challenger and (
                self._load(wanted_challenger, current, errors) or wanted_challenger
            )
            self.served = self.served | {name: Served(champion, challenger)}
        self.errors, self.has_synced = errors, True
        self._last_verified.save(each.champion for each in self.served.values())

    def _restore(self) -> None:
        errors: dict[str, str] = {}
        for version in self._last_verified.versions():
            if scorer := self._load(version, None, errors, self._last_verified.load):
                self.served = self.served | {version.name: Served(scorer)}
        self.errors = errors

    def _load(
        self,
        version: Version,
        cached: Served | None,
        errors: dict[str, str],
        read: Callable[[Version], Bundle] | None = None,
    ) -> Scorer | None:
        for scorer in (cached.champion, cached.challenger) if cached else ():
            if isinstance(scorer, Scorer) and scorer.version == version:
                return scorer
        retry_at, reason = self._failed.get(version, (0, ""))
        if time.monotonic() >= retry_at:
            try:
                return Scorer(version, (read or self._registry.load)(version), self._settings)
            except Exception as error:
                is_ours = isinstance(error, RiskopsError)
                reason = str(error) if is_ours else f"{type(error).__name__}."
                self._failed[version] = time.monotonic() + _RETRY_SECONDS, reason
        errors.setdefault(version.name, f"{version} will not load: {reason}")
        return None


def _is_still_approved(version: Version, standing: Standing) -> bool:
    return version.number not in standing.withdrawn and bool(standing.champion or standing.fault)
