"""Who may do what. The UI, the REST API and the command line all come through here."""

from collections.abc import Iterator
from typing import Literal

from riskops.registry.ledger import Action
from riskops.registry.state import CHAMPION, LedgerState, Role, User, Version

Decision = Literal["approve", "reject", "withdraw", "rollback", "challenge", "unchallenge"]

DECISIONS: dict[Decision, tuple[Action, str, tuple[Role, ...]]] = {
    "approve": ("approved", "be approved", ("reviewer",)),
    "reject": ("rejected", "be rejected", ("reviewer",)),
    "withdraw": ("withdrew", "be withdrawn", ("reviewer",)),
    "rollback": ("rolled back", "be rolled back to", ("reviewer",)),
    "challenge": ("set challenger", "be the challenger", ("reviewer", "engineer")),
    "unchallenge": ("cleared challenger", "stop being the challenger", ("reviewer", "engineer")),
}
"""What the ledger calls each decision, what a refusal calls it, and who may take it."""

PROMOTIONS = ("approve", "rollback")
"""The decisions that put a version before patients."""


def role_objections(state: LedgerState, user: User, roles: tuple[Role, ...]) -> Iterator[str]:
    """Until a store has accounts, names are taken on trust and there are no roles."""
    if state.roles and not user.signed_in:
        yield (
            "this registry has accounts, so sign in by setting MLFLOW_TRACKING_USERNAME and "
            "MLFLOW_TRACKING_PASSWORD"
        )
    elif state.roles and not set(roles) & set(state.roles.get(user.name, ())):
        yield f"{user.name} does not have the role {' or '.join(roles)}"


def objections(
    state: LedgerState, user: User, decision: Decision, version: Version
) -> Iterator[str]:
    """What stands against a decision, apart from the version's files and evidence."""
    if decision in PROMOTIONS and user.name.casefold() in state.authors[version.digest]:
        yield f"{user.name} is its author, and a second person must review it"
    yield from role_objections(state, user, DECISIONS[decision][2])
    if version.status == "rejected" and version.decided:
        yield f"{version.decided.actor} rejected it ({version.decided.reason})"
    if decision == "reject" and CHAMPION in version.aliases:
        yield "it is the champion, so roll back or withdraw it first"
    if decision == "challenge" and CHAMPION in version.aliases:
        yield "it is the champion"
    if decision == "withdraw" and version.status != "approved":
        yield "it has no approval to withdraw"
