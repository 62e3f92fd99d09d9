"""Commands that monitor models and handle their alerts."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

import riskops
from riskops.cli.output import FLAGGED, AsJson, ModelName, note, print_json, say
from riskops.cli.summaries import print_trained
from riskops.cli.up import Port
from riskops.core.masking import show_count

if TYPE_CHECKING:
    from riskops.workflows.monitor import Monitored

commands = typer.Typer()


@commands.command()
def monitor(
    model: ModelName,
    data: Annotated[str | None, typer.Option(help="Check these rows, not the log.")] = None,
    source: Annotated[
        bool, typer.Option("--source", help="Check the new rows of the spec's source.")
    ] = False,
    outcomes: Annotated[str | None, typer.Option(help="Log these outcomes first.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check a model's recent rows for faults, drift and miscalibration."""
    result = riskops.monitor(model, data, source=source, outcomes=outcomes)
    (print_json if as_json else print_monitored)(result)
    if result.status == "alert":
        raise typer.Exit(FLAGGED)


@commands.command()
def alerts(
    name: Annotated[str | None, typer.Argument(help="A model's name.")] = None,
    resolved: Annotated[bool, typer.Option("--all", help="List resolved alerts too.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the alerts that have not resolved."""
    from riskops.monitoring.alerts import describe

    found = riskops.alerts(name, resolved=resolved)
    if as_json:
        print_json({"alerts": found})
    else:
        say("\n".join(f"{a.model}/{a.version} {describe(a)}" for a in found) or "No alerts.")


@commands.command()
def acknowledge(
    alert: Annotated[int, typer.Argument(help="Its number, from `riskops alerts`.")],
    reason: Annotated[str, typer.Option(help="What is being done. Name no patient.")],
) -> None:
    """Record that you are handling an alert."""
    say(f"Acknowledged alert {riskops.acknowledge(alert, reason).id}.")


@commands.command()
def void(
    name: Annotated[str, typer.Argument(help="A model's name.")],
    first: Annotated[str, typer.Option("--from", help="A day or a time of logging, in UTC.")],
    last: Annotated[str, typer.Option("--to", help="The last day or time, included.")],
    reason: Annotated[str, typer.Option(help="What happened. Name no patient.")],
    as_json: AsJson = False,
) -> None:
    """Take an incident's predictions out of the monitor's figures."""
    voided = riskops.void(name, first, last, reason)
    print_json(voided) if as_json else say(str(voided))


@commands.command()
def retrain(
    name: Annotated[str, typer.Argument(help="A model's name.")],
    data: Annotated[str | None, typer.Option(help="In place of the spec's source.")] = None,
    as_json: AsJson = False,
) -> None:
    """Train the champion's spec on today's data, as a new version for review."""
    result = riskops.retrain(name, data=data)
    (print_json if as_json else print_trained)(result)
    if not all(result.gates.values()):
        raise typer.Exit(FLAGGED)


@commands.command()
def watch(
    host: Annotated[str, typer.Option(help="The address for /metrics.")] = "127.0.0.1",
    port: Port = 8001,
    trends_port: Port = 8002,
    quiet: Annotated[bool, typer.Option("--quiet", help="Leave out the greeting.")] = False,
) -> None:
    """Monitor every champion on its schedule, deliver alerts, and serve metrics and trends."""
    if not quiet:
        note(f"Metrics: http://{host}:{port}/metrics\nTrends:  http://127.0.0.1:{trends_port}")
        note("Press Ctrl-C to stop.")
    with suppress(KeyboardInterrupt):
        riskops.watch(host, port, trends_port, note)


def print_monitored(result: "Monitored") -> None:
    from riskops.monitoring.alerts import describe

    say(f"{result.name}/{result.version}: {show_count(result.rows)} rows in the cohort.")
    for alert in result.alerts:
        say(describe(alert))
    so_far = result.outcomes
    say(
        f"Outcomes: {show_count(so_far.judged)} judged, {show_count(so_far.waiting)} still "
        f"waiting, {show_count(so_far.overdue)} never arrived."
    )
    model = result.evidence.model if result.evidence else {}
    names = {"auroc": "AUROC", "oe_ratio": "observed over expected", "calibration_slope": "slope"}
    if seen := [f"{text} {model[n].estimate:.2f}" for n, text in names.items() if n in model]:
        say(f"Observed: {', '.join(seen)}.")
    elif expected := [f"{name} {value:.2f}" for name, value in result.expected.items()]:
        say(f"Expected, if the risks are still calibrated: {', '.join(expected)}.")
    for period in [each for each in result.periods if each.version == result.version][-1:]:
        say(f"From {period.first} to {period.last}: observed over expected {period.oe_ratio:.2f}.")
    for remark in result.notes:
        say(remark)
    say(f"{'No alerts. ' if result.status == 'ok' else ''}Report: {result.report}")
