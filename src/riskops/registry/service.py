"""Everything that can be asked of a registry. It runs where the database is, under the rules."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from riskops.artifact.bundle import Bundle
from riskops.core.errors import RefusedError, RiskopsError
from riskops.registry import accounts, ledger, rules
from riskops.registry.attachments import add_attachment, latest_attachments
from riskops.registry.audit import Audit, audit_storage
from riskops.registry.ledger import Action, Entry
from riskops.registry.mlflow import sync
from riskops.registry.mlflow.runs import log_run
from riskops.registry.rules import DECISIONS, PROMOTIONS, Decision
from riskops.registry.state import CHALLENGER, LedgerState, Role, Standing, User, Version
from riskops.registry.storage import Storage

LONGEST_REASON = 1000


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
        bundle = self.storage.bundle(self.resolve(reference))
        return self.storage.policy().judge(bundle).objections

    def audit(self) -> Audit:
        return audit_storage(self.storage)

    def admit(self, name: str) -> None:
        user = self.user()
        self.storage.policy()
        with self.storage.database.transaction() as connection:
            state = self.storage.state(connection)
            sync.require_free_name(connection, state, name)
        _refuse(f"`{name}` cannot be registered", rules.role_objections(state, user, ("engineer",)))

    def register(self, files: dict[str, bytes]) -> Version:
        """The runs, the version and its entry appear together, once the files are on disk."""
        bundle, user, storage = Bundle(files).readable(), self.user(), self.storage
        name = bundle.spec.name
        self.admit(name)
        with storage.changing() as (connection, state):
            sync.require_free_name(connection, state, name)
            place = log_run(connection, storage, bundle, user.name)
            number = sync.next_number(connection, state, name)
            entry = Entry(user.name, user.signed_in, "registered", name, number, bundle.digest)
            state.apply(ledger.append(connection, replace(entry, detail=json.dumps(place))))
            version = state.models[name].version(number)
            sync.add_version(connection, storage, version, bundle.spec.description)
            sync.follow_move(connection, storage, state)
            sync.sync_version(connection, self.storage, state, version)
        return version

    def decide(self, decision: Decision, reference: str, reason: str = "") -> Version | None:
        """Record the decision or its refusal. None: there was no challenger to clear."""
        user, reason = self.user(), _checked_reason(decision, reason)
        action, wording, _ = DECISIONS[decision]
        with self.storage.changing() as (connection, state):
            if not (version := _subject(state, decision, reference)):
                return None
            faults, detail = list(rules.objections(state, user, decision, version)), {}
            if decision in (*PROMOTIONS, "challenge"):
                try:
                    bundle = self.storage.bundle(version)
                    if decision in PROMOTIONS:
                        policy = self.storage.policy()
                        faults += policy.judge(bundle).objections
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
            touched = {version.number, *model.aliases.values()}
            entry = replace(entry, reason=reason, detail=json.dumps(detail))
            state.apply(ledger.append(connection, entry))
            if not faults:
                sync.sync_aliases(connection, version.name, model)
                for number in touched:
                    sync.sync_version(connection, self.storage, state, model.version(number))
                return model.version(version.number)
        raise RefusedError(reason)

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
        with self.storage.changing() as (connection, _):
            for action, change in changes.items():
                detail = json.dumps({"account": name} | change)
                ledger.append(connection, Entry(user.name, user.signed_in, action, detail=detail))
        if roles == []:
            accounts.delete_account(self.storage, name)

    def _require_on_server(self, user: User, what: str, *roles: Role) -> None:
        """Someone who has not signed in has opened the database itself, and so owns the store."""
        if user.signed_in:
            _refuse(what, rules.role_objections(self.storage.state(), user, roles))


def _subject(state: LedgerState, decision: Decision, reference: str) -> Version | None:
    if decision == "unchallenge":
        return state.model(reference).holder(CHALLENGER)
    if decision != "rollback":
        return state.find(reference)
    if previous := state.model(reference).previous():
        return previous
    raise RefusedError(f"`{reference}` has no earlier approved version to return to.")


def _checked_reason(decision: Decision, reason: str) -> str:
    reason = " ".join(reason.split())
    if decision == "reject" and not reason:
        raise RiskopsError("A rejection needs a reason, which its author will read.")
    if len(reason) > LONGEST_REASON or not reason.isprintable():
        raise RiskopsError(f"A reason holds up to {LONGEST_REASON:,} printable characters.")
    return reason


def _refuse(what: str, objections: Iterable[str]) -> None:
    if why := "; ".join(objections):
        raise RefusedError(f"{what}: {why}.")
