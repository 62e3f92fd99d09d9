"""Commands on the registry."""

from typing import TYPE_CHECKING, Annotated

import typer

import riskops
from riskops.cli.output import AsJson, ModelName, print_json, print_table, say

if TYPE_CHECKING:
    from riskops.registry.client import Version

commands = typer.Typer()

Numbered = Annotated[str, typer.Argument(help="A version, such as `name/3`.")]
ReasonOption = Annotated[str, typer.Option(help="Why. It is kept in the ledger.")]


@commands.command()
def models(as_json: AsJson = False) -> None:
    """List the registered versions."""
    frame = riskops.models()
    if as_json:
        print_json({"models": frame.to_dict("records")})
    elif frame.empty:
        say("No model is registered yet. Next: riskops train SPEC")
    else:
        print_table([name.capitalize() for name in frame.columns], frame.fillna("").to_numpy())


@commands.command()
def approve(model: Numbered, reason: ReasonOption = "", as_json: AsJson = False) -> None:
    """Make a version the one that is served."""
    version = riskops.approve(model, reason)
    news = f"is now the champion, approved by {version.approver}.\n\nNext: riskops serve"
    _print(version, news, as_json)


@commands.command()
def reject(model: Numbered, reason: ReasonOption, as_json: AsJson = False) -> None:
    """Turn a version down for good."""
    _print(riskops.reject(model, reason), "is rejected.", as_json)


@commands.command()
def withdraw(model: ModelName, reason: ReasonOption = "", as_json: AsJson = False) -> None:
    """Take back an approval, so that the version is not served."""
    _print(riskops.withdraw(model, reason), "is withdrawn, and will not be served.", as_json)


@commands.command()
def zone(
    model: ModelName,
    time_zone: Annotated[str, typer.Argument(help="Such as America/New_York.")],
    reason: ReasonOption = "",
    as_json: AsJson = False,
) -> None:
    """State the time zone of a version's source, where its spec does not."""
    _print(riskops.zone(model, time_zone, reason), f"now reads times in {time_zone}.", as_json)


@commands.command()
def rollback(
    name: Annotated[str, typer.Argument(help="The model's name.")],
    reason: ReasonOption = "",
    as_json: AsJson = False,
) -> None:
    """Return to the previous approved version."""
    _print(riskops.rollback(name, reason), "is the champion again.", as_json)


@commands.command()
def challenge(
    model: Numbered,
    stop: Annotated[bool, typer.Option("--stop", help="Have no challenger.")] = False,
    as_json: AsJson = False,
) -> None:
    """Score a version silently beside the champion."""
    news = f"is {'no longer' if stop else 'now'} the challenger."
    _print(riskops.challenge(model, stop), news, as_json)


def _print(version: "Version", news: str, as_json: bool) -> None:
    if not as_json:
        return say(f"{version} {news}")
    facts = {key: getattr(version, key) for key in ("status", "approver", "aliases", "digest")}
    print_json({"name": version.name, "version": version.number} | facts)
