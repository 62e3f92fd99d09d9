"""The `demo` command."""

import typer

import riskops
from riskops.cli.monitoring import print_monitored
from riskops.cli.output import AsJson, note, print_json, say
from riskops.cli.summaries import print_trained

commands = typer.Typer()


@commands.command()
def demo(as_json: AsJson = False) -> None:
    """Run the whole loop on made-up data, with no set-up."""
    result = riskops.demo(note)
    if as_json:
        return print_json(result)
    say()
    print_trained(result.trained)
    say("\nThe endpoint's reply for one patient:")
    print_json(result.reply)
    say()
    print_monitored(result.monitored)
    say("\nNext: write a spec for your own data, then run riskops plan SPEC")
