"""The `init` command."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import riskops
from riskops.cli.output import AsJson, Decimal, EncodingOption, Quoting, Sheet, print_json, say

commands = typer.Typer()


@commands.command()
def init(
    data: Annotated[
        Path | None, typer.Argument(help="A table, or a folder of OMOP, MEDS or your own exports.")
    ] = None,
    study: Annotated[
        str | None, typer.Option("--from", help="Start from a shipped spec, such as perform.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="Write the spec here, not to the screen.")
    ] = None,
    outcome: Annotated[str | None, typer.Option(help="The table's outcome column.")] = None,
    encoding: EncodingOption = None,
    decimal: Decimal = None,
    date_format: Annotated[str | None, typer.Option(help="Such as %d/%m/%Y.")] = None,
    sheet: Sheet = None,
    quoting: Quoting = None,
    as_json: AsJson = False,
) -> None:
    """Draft a commented spec from your data, or from a shipped study."""
    draft = riskops.init(
        data,
        out,
        outcome,
        study=study,
        encoding=encoding,
        decimal=decimal,
        date_format=date_format,
        sheet=sheet,
        quoting=quoting,
    )
    if as_json:
        print_json({"spec": draft, "out": out})
    elif out:
        say(f"Wrote {out}. Settle the lines marked CHECK.")
        if study:
            say("Its first lines say how to get data for it.")
        say(f"\nNext: riskops plan {shlex.quote(str(out))}")
    else:
        say(draft.rstrip())
