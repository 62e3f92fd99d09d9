"""`users`: accounts and their roles."""

import secrets
from collections.abc import Iterable
from typing import get_args

from riskops.core.errors import RiskopsError, did_you_mean
from riskops.core.settings import Settings
from riskops.registry.client import Registry
from riskops.registry.state import Role


def add_user(
    name: str,
    roles: Iterable[str],
    password: str | None = None,
    *,
    settings: Settings | None = None,
) -> str:
    """Gives the password, which is generated unless one is stated."""
    settings = Settings.resolve(settings)
    registry = Registry(settings)
    if name in registry.accounts():
        raise RiskopsError(f"`{name}` has an account. To change it: riskops users roles {name}")
    password = _or_generated(password)
    registry.set_account(name, _known(roles), password)
    return password


def set_roles(name: str, roles: Iterable[str], *, settings: Settings | None = None) -> None:
    settings = Settings.resolve(settings)
    Registry(settings).set_account(name, _known(roles), None)


def reset_password(
    name: str, password: str | None = None, *, settings: Settings | None = None
) -> str:
    settings = Settings.resolve(settings)
    password = _or_generated(password)
    Registry(settings).set_account(name, None, password)
    return password


def remove_user(name: str, *, settings: Settings | None = None) -> None:
    """What the user did stays in the ledger."""
    settings = Settings.resolve(settings)
    Registry(settings).set_account(name, [], None)


def list_users(*, settings: Settings | None = None) -> dict[str, list[Role]]:
    settings = Settings.resolve(settings)
    return Registry(settings).accounts()


def _or_generated(password: str | None) -> str:
    return secrets.token_hex(12) if password is None else password


def _known(roles: Iterable[str]) -> list[Role]:
    stated, known = set(roles), get_args(Role)
    if (wrong := stated - set(known)) or not stated:
        hint = did_you_mean(min(wrong, default=""), known)
        raise RiskopsError(f"Give one or more of the roles {', '.join(known)}.{hint}")
    return [role for role in known if role in stated]
