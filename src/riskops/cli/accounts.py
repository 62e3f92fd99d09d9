"""The `users` commands."""

import sys
from typing import Annotated

import typer

from riskops.cli.output import AsJson, print_json, print_table, say

commands = typer.Typer()
users = typer.Typer(help="Manage accounts and their roles.", no_args_is_help=True)
commands.add_typer(users, name="users")

UserName = Annotated[str, typer.Argument(help="The user's name.")]
Roles = Annotated[
    list[str],
    typer.Option("--role", help="engineer, reviewer, viewer, service or admin. May be repeated."),
]
FromInput = Annotated[
    bool, typer.Option("--password-stdin", help="Read the password, and do not generate one.")
]


@users.command()
def add(name: UserName, roles: Roles, stated: FromInput = False, as_json: AsJson = False) -> None:
    """Add an account. From the first one on, users must sign in."""
    from riskops.workflows.users import add_user

    password = add_user(name, roles, _read(stated))
    _print(name, f"Added {name}.", None if stated else password, as_json)


@users.command("roles")
def set_roles(name: UserName, roles: Roles, as_json: AsJson = False) -> None:
    """Replace a user's roles."""
    from riskops.workflows.users import set_roles

    set_roles(name, roles)
    _print(name, f"{name} is now: {', '.join(roles)}.", None, as_json)


@users.command()
def password(name: UserName, stated: FromInput = False, as_json: AsJson = False) -> None:
    """Give a user a new password."""
    from riskops.workflows.users import reset_password

    new = reset_password(name, _read(stated))
    _print(name, f"Changed the password of {name}.", None if stated else new, as_json)


@users.command()
def remove(name: UserName, as_json: AsJson = False) -> None:
    """Delete an account. What it did stays in the ledger."""
    from riskops.workflows.users import remove_user

    remove_user(name)
    _print(name, f"Removed {name}.", None, as_json)


@users.command("list")
def show(as_json: AsJson = False) -> None:
    """List the accounts."""
    from riskops.workflows.users import list_users

    accounts = list_users()
    if as_json:
        print_json({"users": accounts})
    elif accounts:
        print_table(["User", "Roles"], ([name, ", ".join(r)] for name, r in accounts.items()))
    else:
        say("There are no accounts. Next: riskops users add NAME --role reviewer")


def _read(stated: bool) -> str | None:
    return sys.stdin.readline().rstrip("\r\n") if stated else None


def _print(name: str, news: str, generated: str | None, as_json: bool) -> None:
    if as_json:
        return print_json({"user": name, "password": generated})
    say(news + (f" The password, shown only now: {generated}" if generated else ""))
