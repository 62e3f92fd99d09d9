"""The registry, as the other packages see it."""

from contextlib import ExitStack, closing
from typing import cast

from riskops.artifact.bundle import Bundle
from riskops.core.errors import RiskopsError
from riskops.core.settings import Settings
from riskops.registry.audit import Audit
from riskops.registry.prestart import take_worker
from riskops.registry.rules import Decision
from riskops.registry.service import RegistryService, embedded_service
from riskops.registry.state import Role, Standing, Version
from riskops.registry.training_run import TrainingRun
from riskops.registry.worker import WorkerService

__all__ = ["Registry", "Standing", "TrainingRun", "Version"]


class Registry:
    """The server at MLFLOW_TRACKING_URI, or else the store in RISKOPS_HOME.

    Every method raises RiskopsError when the registry cannot be reached.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        if settings.server_url:
            from riskops.registry.remote import RemoteService

            self._service = cast(RegistryService, RemoteService(settings))
        else:
            self._service = embedded_service(settings)

    def start_run(self, name: str) -> TrainingRun:
        """Refuses now, before the work of training, what registering would refuse after it."""
        self._service.check_can_register(name)
        service, cleanup = self._service, ExitStack()
        if process := take_worker(self._settings):
            worker = cleanup.enter_context(closing(WorkerService(process)))
            service = cast(RegistryService, worker)
        return TrainingRun(service, name, cleanup)

    def register(self, bundle: Bundle) -> Version:
        return self._service.register(bundle.files)

    def versions(self) -> list[Version]:
        return self._service.versions()

    def standings(self) -> dict[str, Standing]:
        """Each model's champion and challenger, where alias, ledger and digest agree.

        Cheap enough to call every second.
        """
        return self._service.standings()

    def resolve(self, reference: str) -> Version:
        """`name` is that model's champion, and `name/3` its third version."""
        return self._service.resolve(reference)

    def load(self, version: Version) -> Bundle:
        """The sealed files, once these very bytes have given the ledger's digest."""
        bundle = Bundle(self._service.files(str(version)), version.time_zone)
        return bundle.verified(version.digest, str(version))

    def objections(self, version: Version) -> list[str]:
        """What its gates and the policy, as it stands, hold against a version."""
        return self._service.objections(str(version))

    def decide(self, decision: Decision, reference: str, reason: str = "") -> Version:
        """`rollback` and `unchallenge` take a model's name, and the rest a version."""
        if version := self._service.decide(decision, reference, reason):
            return version
        raise RiskopsError(f"`{reference}` has no challenger.")

    def set_time_zone(self, reference: str, zone: str, reason: str = "") -> Version:
        return self._service.set_time_zone(reference, zone, reason)

    def attach(self, version: Version, name: str, content: bytes) -> None:
        """Add a later result, of aggregates only. An earlier one of that name is kept too."""
        self._service.attach(str(version), name, content)

    def responder(self) -> str:
        """Who is acknowledging an alert. With accounts, a signed-in engineer or reviewer."""
        return self._service.responder()

    def attachments(self, version: Version) -> dict[str, bytes]:
        """The latest attachment of each name."""
        return self._service.attachments(str(version))

    def audit(self) -> Audit:
        return self._service.audit()

    def accounts(self) -> dict[str, list[Role]]:
        return self._service.accounts()

    def set_account(self, name: str, roles: list[Role] | None, password: str | None) -> None:
        self._service.set_account(name, roles, password)
