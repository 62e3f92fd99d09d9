"""The `monitor` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import riskops
from riskops.cli.output import FLAGGED, AsJson, ModelName, print_json, say
from riskops.core.masking import show_count

if TYPE_CHECKING:
    from riskops.workflows.monitor import Monitored

commands = typer.Typer()


@commands.command()
def monitor(
    model: ModelName,
    data: Annotated[Path | None, typer.Option(help="Check these rows, not the log.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check a model's recent rows for drift and miscalibration."""
    result = riskops.monitor(model, data)
    (print_json if as_json else print_monitored)(result)
    if result.alerts:
        raise typer.Exit(FLAGGED)


def print_monitored(result: "Monitored") -> None:
    say(f"{result.name}/{result.version}: {show_count(result.rows)} rows in the cohort.")
    for alert in result.alerts:
        say(f"ALERT ({alert.kind}): {alert.message}")
    for remark in result.notes:
        say(remark)
    if result.report:
        say(f"{'' if result.alerts else 'No alerts. '}Report: {result.report}")
