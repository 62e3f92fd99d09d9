"""The `train` command."""

from typing import TYPE_CHECKING, Annotated

import typer

import riskops
from riskops.cli.evidence import print_evidence
from riskops.cli.output import FLAGGED, AsJson, print_json, progress_bar, say
from riskops.cli.specs import SpecFile

if TYPE_CHECKING:
    from riskops.workflows.train import Trained

commands = typer.Typer()


@commands.command()
def train(
    spec: SpecFile,
    quick: Annotated[
        bool, typer.Option("--quick", help="Few folds and trials, for a first look.")
    ] = False,
    cluster: Annotated[str | None, typer.Option(help="A Dask scheduler's address.")] = None,
    as_json: AsJson = False,
) -> None:
    """Tune, validate and register a new version of a model."""
    checked = riskops.check(spec)
    with progress_bar() as progress:
        result = riskops.train(checked, quick=quick, cluster=cluster, progress=progress)
    passed = all(result.gates.values())
    if as_json:
        print_json(result)
    else:
        print_trained(result)
        step = f"riskops approve {result.name}/{result.version}"
        say(
            f"\nNext, as a reviewer: {step}"
            if passed
            else f"\nNext, once mended: riskops train {spec}"
        )
    if not passed:
        raise typer.Exit(FLAGGED)


def print_trained(result: "Trained") -> None:
    say(
        f"Registered {result.name}/{result.version}: "
        f"{result.rows:,} rows, {result.events:,} events."
    )
    print_evidence(result.evidence)
    for name, passed in result.gates.items():
        say(f"Gate `{name}`: {'passed' if passed else 'FAILED'}")
    for warning in result.warnings:
        say(f"Warning: {warning}")
    say(f"Report: {result.report}")
