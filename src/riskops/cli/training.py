"""The `train` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import riskops
from riskops.cli.output import (
    FAILED,
    FLAGGED,
    AsJson,
    OwnData,
    command_line,
    note,
    print_json,
    progress_bar,
    say,
)
from riskops.cli.summaries import print_trained
from riskops.registry.prestart import prestart_worker

if TYPE_CHECKING:
    from riskops.workflows.train import Trained

commands = typer.Typer()


@commands.command()
def train(
    specs: Annotated[list[Path], typer.Argument(help="Spec files.")],
    data: OwnData = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Few folds and trials, for a first look.")
    ] = False,
    cluster: Annotated[str | None, typer.Option(help="A Dask scheduler's address.")] = None,
    as_json: AsJson = False,
) -> None:
    """Tune, validate and register a new version of each model."""
    prestart_worker(riskops.Settings.from_environment())
    results: list[Trained | dict[str, object]] = []
    for spec in specs:
        try:
            checked = riskops.check(spec)
            with progress_bar() as progress:
                result = riskops.train(
                    checked, data=data, quick=quick, cluster=cluster, progress=progress
                )
        except riskops.RiskopsError as error:
            if len(specs) == 1:
                raise
            note(f"Error: {spec} was not trained.\n{error}")
            results.append({"spec": spec, "error": str(error)})
            continue
        results.append(result)
        if not as_json:
            print_trained(result)
            say(f"\n{_next_step(result, command_line('train', spec, data), quick)}")
    if as_json:
        print_json(results[0] if len(specs) == 1 else {"specs": results})
    trained = [result for result in results if not isinstance(result, dict)]
    if len(trained) < len(specs):
        raise typer.Exit(FAILED)
    if not all(all(result.gates.values()) for result in trained):
        raise typer.Exit(FLAGGED)


def _next_step(result: "Trained", command: str, quick: bool) -> str:
    if not all(result.gates.values()) or len(result.objections) > quick:
        return f"Next, once the spec is mended: {command}"
    if result.objections:
        return f"Next, for a version that can be approved: {command}"
    return f"Next, as a reviewer: riskops approve {result.name}/{result.version}"
