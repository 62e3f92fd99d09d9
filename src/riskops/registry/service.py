"""The registry's operations. They run where the database is, and enforce the rules."""

import json
import re
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from riskops.artifact.bundle import FILE_NAME, Bundle
from riskops.core.errors import RefusedError, RiskopsError
from riskops.core.settings import Settings
from riskops.registry import accounts, ledger, rules
from riskops.registry.attachments import add_attachment, latest_attachments
from riskops.registry.audit import Audit, audit_storage
from riskops.registry.ledger import Action, Entry
from riskops.registry.mlflow import sync, webhooks
from riskops.registry.rules import DECISIONS, PROMOTIONS, Decision
from riskops.registry.run_times import RunTimes
from riskops.registry.state import CHALLENGER, CHAMPION, LedgerState, Role, Standing, User, Version
from riskops.registry.storage import Storage
from riskops.spec.data import known_zone

MAX_REASON_LENGTH = 1000


@dataclass(frozen=True)
class RegistryService:
    """The server offers each public method to any account, so each checks its own rules."""

    storage: Storage
    user: Callable[[], User]

    def versions(self) -> list[Version]:
        return self.storage.state().versions()

    def standings(self) -> dict[str, Standing]:
        return self.storage.standings()

    def resolve(self, reference: str) -> Version:
        standing = None if "/" in reference else self.standings().get(reference)
        if standing and standing.fault:
            raise RefusedError(standing.fault)
        return (standing and standing.champion) or self.storage.state().find(reference)

    def files(self, reference: str) -> dict[str, bytes]:
        return self.storage.bundle(self.resolve(reference)).files

    def objections(self, reference: str) -> list[str]:
        version = self.resolve(reference)
        champion = self._champion(self.storage.state(), version)
        return self.storage.policy().judge(self.storage.bundle(version), champion).objections

    def _champion(self, state: LedgerState, version: Version) -> Bundle | None:
        """A champion whose files have changed is not served, so it is no bar to another."""
        champion = state.model(version.name).by_alias(CHAMPION)
        with suppress(RefusedError):
            return self.storage.bundle(champion) if champion else None
        return None

    def audit(self) -> Audit:
        return audit_storage(self.storage)

    def check_can_register(self, name: str) -> None:
        self._author(name)

    def _author(self, name: str) -> User:
        user = self.user()
        if not re.fullmatch(FILE_NAME, name):
            raise RiskopsError("That is not a model's name.")
        self.storage.policy()
        with self.storage.database.transaction() as connection:
            state = self.storage.state(connection)
            sync.require_free_name(connection, state, name)
        _refuse(f"`{name}` cannot be registered", rules.role_objections(state, user, ("engineer",)))
        return user

    def start_run(self, name: str, started: float) -> str:
        """The id of a new run, for `register` or `fail_run` to end."""
        from riskops.registry.mlflow import runs

        user, storage = self._author(name), self.storage
        with storage.database.registration_lock(), runs.open_client(storage) as client:
            run = runs.start_run(client, storage, name, user.name, started)
            runs.warm_up(client, storage)
        return str(run.run_id)

    def fail_run(self, run_id: str, interrupted: bool) -> None:
        from riskops.registry.mlflow import runs

        user, storage = self.user(), self.storage
        with storage.database.registration_lock(), runs.open_client(storage) as client:
            run = runs.own_run(client, storage, run_id, user.name)
            client.set_terminated(run.run_id, "KILLED" if interrupted else "FAILED")

    def register(
        self, files: dict[str, bytes], run_id: str | None = None, times: RunTimes | None = None
    ) -> Version:
        """MLflow's client writes the runs, files and version. The ledger entry comes last.

        Without that entry a version cannot be approved or served, and the next one deletes it.
        """
        from riskops.registry.mlflow import runs, versions

        bundle, storage = Bundle(files).readable(), self.storage
        name, times = bundle.spec.name, times or RunTimes(time.time())
        user = self._author(name)
        with storage.database.registration_lock(), runs.open_client(storage) as client:
            run = (
                runs.own_run(client, storage, run_id, user.name)
                if run_id
                else runs.start_run(client, storage, name, user.name, times.started)
            )
            runs.log_training(client, storage, run, bundle, times)
            number = versions.create_version(client, storage, run, bundle.spec)
            detail = json.dumps({"experiment": run.experiment_id, "run": run.run_id})
            entry = Entry(user.name, user.signed_in, "registered", name, number, bundle.digest)
            with storage.write_transaction() as (connection, state):
                is_new, notify = name not in state.models, webhooks.has_webhooks(connection)
                state.apply(ledger.append(connection, replace(entry, detail=detail)))
                version = state.models[name].version(number)
                sync.sync_version(connection, storage, state, version)
        if notify:
            about = bundle.spec.description
            webhooks.deliver(
                storage, webhooks.registration_messages(storage, version, about, is_new)
            )
        return version

    def decide(self, decision: Decision, reference: str, reason: str = "") -> Version | None:
        """Record the decision or its refusal. None: there was no challenger to clear."""
        user, reason = self.user(), _checked_reason(reason)
        if decision == "reject" and not reason:
            raise RiskopsError("A rejection needs a reason, which its author will read.")
        action, wording, _ = DECISIONS[decision]
        with self.storage.write_transaction() as (connection, state):
            if not (version := _target_version(state, decision, reference)):
                return None
            faults, detail = list(rules.objections(state, user, decision, version)), {}
            if decision in (*PROMOTIONS, "challenge"):
                try:
                    bundle = self.storage.bundle(version)
                    if decision in PROMOTIONS:
                        policy = self.storage.policy()
                        champion = self._champion(state, version) if decision == "approve" else None
                        faults += policy.judge(bundle, champion).objections
                        detail = {"policy": policy.model_dump()}
                except RefusedError:
                    faults.append("its files have changed or gone since it was registered")
            entry = Entry(
                user.name, user.signed_in, action, version.name, version.number, version.digest
            )
            if faults:
                entry = replace(entry, action="refused")
                reason = f"{version} cannot {wording}: {'; '.join(faults)}."
            model = state.models[version.name]
            before, notify = model.copy(), webhooks.has_webhooks(connection)
            touched = {version.number, *model.aliases.values()}
            entry = replace(entry, reason=reason, detail=json.dumps(detail))
            state.apply(ledger.append(connection, entry))
            if not faults:
                sync.sync_aliases(connection, version.name, model)
                for number in touched:
                    sync.sync_version(connection, self.storage, state, model.version(number))
        if faults:
            raise RefusedError(reason)
        if notify:
            webhooks.deliver(self.storage, webhooks.decision_messages(version.name, before, model))
        return model.version(version.number)

    def set_time_zone(self, reference: str, zone: str, reason: str = "") -> Version:
        """For a version whose spec names none."""
        user, version = self.user(), self.resolve(reference)
        try:
            detail = json.dumps({"time_zone": known_zone(zone)})
        except ValueError as error:
            raise RiskopsError(str(error)) from None
        entry = Entry(
            user.name, user.signed_in, "set time zone", version.name, version.number, version.digest
        )
        with self.storage.write_transaction() as (connection, state):
            faults = list(rules.role_objections(state, user, ("reviewer", "admin")))
            if own := self.storage.bundle(version).spec.data.time_zone:
                faults.append(f"its spec states {own}, and it was trained on that")
            _refuse(f"The time zone of {version} cannot be set", faults)
            entry = replace(entry, reason=_checked_reason(reason), detail=detail)
            state.apply(ledger.append(connection, entry))
        return state.find(str(version))

    def attach(self, reference: str, name: str, content: bytes) -> None:
        user, version = self.user(), self.resolve(reference)
        self._require_on_server(user, "Nothing can be attached", "engineer", "reviewer", "service")
        add_attachment(self.storage, version, name, content, user)

    def responder(self) -> str:
        """The name under which this user may acknowledge an alert."""
        user = self.user()
        objections = rules.role_objections(self.storage.state(), user, ("engineer", "reviewer"))
        _refuse("The alert cannot be acknowledged", objections)
        return user.name

    def attachments(self, reference: str) -> dict[str, bytes]:
        latest = latest_attachments(self.storage, self.resolve(reference))
        return {name: file.read_bytes() for name, file in latest.items()}

    def accounts(self) -> dict[str, list[Role]]:
        return {name: roles for name, roles in sorted(self.storage.state().roles.items()) if roles}

    def set_account(self, name: str, roles: list[Role] | None, password: str | None) -> None:
        """None leaves a part as it is. An account without roles is deleted."""
        user = self.user()
        self._require_on_server(user, "Accounts cannot be changed", "admin")
        accounts.check_account(name, password)
        if name not in self.accounts() and not (roles and password):
            raise RiskopsError(f"There is no user `{name}`. See: riskops users list")
        if name == accounts.ADMIN and roles == []:
            raise RiskopsError("MLflow needs the account `admin`. Change its password instead.")
        changes: dict[Action, dict[str, object]] = {}
        if password:
            accounts.set_password(self.storage, name, password)
            changes["set password"] = {}
        if roles is not None:
            changes["set roles"] = {"roles": sorted(set(roles))}
        with self.storage.write_transaction() as (connection, _):
            for action, change in changes.items():
                detail = json.dumps({"account": name} | change)
                ledger.append(connection, Entry(user.name, user.signed_in, action, detail=detail))
        if roles == []:
            accounts.set_password(self.storage, name, None)

    def _require_on_server(self, user: User, what: str, *roles: Role) -> None:
        """Someone who has not signed in has opened the database itself, and so owns the store."""
        if user.signed_in:
            _refuse(what, rules.role_objections(self.storage.state(), user, roles))


def embedded_service(settings: Settings) -> RegistryService:
    """On the database itself, with no server."""
    storage = Storage(settings, settings.tracking_uri)
    return RegistryService(storage, lambda: accounts.local_user(storage))


def _target_version(state: LedgerState, decision: Decision, reference: str) -> Version | None:
    if decision == "unchallenge":
        return state.model(reference).by_alias(CHALLENGER)
    if decision != "rollback":
        return state.find(reference)
    if previous := state.model(reference).previous():
        return previous
    raise RefusedError(f"`{reference}` has no earlier approved version to return to.")


def _checked_reason(reason: str) -> str:
    reason = " ".join(reason.split())
    if len(reason) > MAX_REASON_LENGTH or not reason.isprintable():
        raise RiskopsError(f"A reason holds up to {MAX_REASON_LENGTH:,} printable characters.")
    return reason


def _refuse(what: str, objections: Iterable[str]) -> None:
    if why := "; ".join(objections):
        raise RefusedError(f"{what}: {why}.")
