"""Commands on the registry."""

import typer

import riskops
from riskops.cli.output import AsJson, ModelName, print_json, print_table, say

commands = typer.Typer()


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
def approve(model: ModelName, as_json: AsJson = False) -> None:
    """Make a version the one that is served."""
    version = riskops.approve(model)
    if as_json:
        return print_json(
            {"name": version.name, "version": version.number, "approver": version.approver}
        )
    say(f"{version} is now the champion, approved by {version.approver}.\n\nNext: riskops serve")
