"""The state that replaying the ledger gives: versions, champions, challengers and roles."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from riskops.core.errors import RiskopsError, did_you_mean
from riskops.registry.ledger import Entry

CHAMPION, CHALLENGER = "champion", "challenger"

Role = Literal["engineer", "reviewer", "viewer", "service", "admin"]
Status = Literal["pending", "approved", "rejected", "withdrawn", "rolled back"]


@dataclass(frozen=True)
class User:
    name: str
    signed_in: bool


@dataclass(frozen=True)
class Version:
    """Two are equal when they are the same version and read times alike, whatever was decided."""

    name: str
    number: int
    author: str
    digest: str
    run: str
    experiment: str
    time_zone: str | None = None
    """Its source's zone, where that was stated after it was registered."""
    status: Status = field(default="pending", compare=False)
    approver: str | None = field(default=None, compare=False)
    """Who approved it, while that approval stands."""
    aliases: tuple[str, ...] = field(default=(), compare=False)
    decided: Entry | None = field(default=None, compare=False, repr=False)
    """The entry that gave it its status."""

    def __str__(self) -> str:
        return f"{self.name}/{self.number}"


@dataclass(frozen=True)
class Standing:
    """What may be scored for one model. Neither a champion nor a fault means: serve nothing."""

    champion: Version | None = None
    challenger: Version | None = None
    fault: str | None = None
    """Why the approved champion cannot be taken up: its alias or files disagree with the ledger."""
    withdrawn: tuple[int, ...] = field(default=(), compare=False)
    """Versions that must not be served, even as the last good one."""


@dataclass
class Model:
    versions: dict[int, Version] = field(default_factory=dict)
    aliases: dict[str, int] = field(default_factory=dict)
    approvals: list[int] = field(default_factory=list)
    """The versions whose approval stands, oldest approval first."""

    def copy(self) -> "Model":
        return Model(dict(self.versions), dict(self.aliases), list(self.approvals))

    def version(self, number: int) -> Version:
        aliases = tuple(alias for alias, held in self.aliases.items() if held == number)
        return replace(self.versions[number], aliases=aliases)

    def by_alias(self, alias: str) -> Version | None:
        return self.version(self.aliases[alias]) if alias in self.aliases else None

    def previous(self) -> Version | None:
        """Where a rollback leads."""
        earlier = [number for number in self.approvals if number != self.aliases.get(CHAMPION)]
        return self.version(earlier[-1]) if earlier else None

    def set_status(self, number: int, status: Status, entry: Entry) -> None:
        approver = entry.actor if status == "approved" else None
        self.versions[number] = replace(
            self.versions[number], status=status, approver=approver, decided=entry
        )
        self.approvals = [held for held in self.approvals if held != number]
        self.aliases = {alias: held for alias, held in self.aliases.items() if held != number}
        if approver:
            self.approvals.append(number)
            self.aliases[CHAMPION] = number


class LedgerState:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self.models: dict[str, Model] = {}
        self.roles: dict[str, list[Role]] = {}
        self.authors: dict[str, set[str]] = defaultdict(set)
        """Everyone who has registered the files with a digest."""
        for entry in entries:
            self.apply(entry)

    def apply(self, entry: Entry) -> None:
        detail = json.loads(entry.detail)
        if entry.action == "set roles":
            self.roles[detail["account"]] = detail["roles"]
        if not (entry.model and entry.version and entry.digest) or entry.action == "refused":
            return
        model, number = self.models.setdefault(entry.model, Model()), entry.version
        match entry.action:
            case "registered":
                model.versions[number] = Version(
                    entry.model, number, entry.actor, entry.digest, **detail
                )
                self.authors[entry.digest].add(entry.actor.casefold())
            case "approved":
                model.set_status(number, "approved", entry)
            case "rolled back":
                if CHAMPION in model.aliases:
                    model.set_status(model.aliases[CHAMPION], "rolled back", entry)
                model.set_status(number, "approved", entry)
            case "rejected":
                model.set_status(number, "rejected", entry)
            case "withdrew":
                model.set_status(number, "withdrawn", entry)
            case "set time zone":
                model.versions[number] = replace(model.versions[number], **detail)
            case "set challenger":
                model.aliases[CHALLENGER] = number
            case "cleared challenger":
                del model.aliases[CHALLENGER]

    def model(self, name: str) -> Model:
        if name not in self.models:
            hint = did_you_mean(name, self.models)
            raise RiskopsError(f"There is no model `{name}` in the registry.{hint}")
        return self.models[name]

    def find(self, reference: str) -> Version:
        """`name/3` is a model's third version, and `name` its champion."""
        name, slash, number = reference.partition("/")
        model = self.model(name)
        newest = model.version(max(model.versions))
        if not slash:
            if champion := model.by_alias(CHAMPION):
                return champion
            raise RiskopsError(f"`{name}` has no champion. Name a version, such as {newest}.")
        for known in model.versions:
            if str(known) == number.lstrip("0"):
                return model.version(known)
        raise RiskopsError(f"`{name}` has no version `{number}`. The newest is {newest}.")

    def versions(self) -> list[Version]:
        return [m.version(number) for _, m in sorted(self.models.items()) for number in m.versions]
