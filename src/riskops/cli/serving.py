"""Commands that give risks."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

import riskops
from riskops.cli.output import FAILED, AsJson, ModelName, note, print_json, say
from riskops.core.masking import show_count

commands = typer.Typer()


@commands.command()
def predict(
    model: ModelName,
    file: Annotated[Path, typer.Argument(help="Rows as the source holds them.")],
    out: Annotated[Path, typer.Option(help="A .csv, .csv.gz or .parquet file.")],
    as_json: AsJson = False,
) -> None:
    """Score every row of a file."""
    result = riskops.predict(model, file, out)
    if as_json:
        return print_json(result)
    say(f"Wrote {show_count(result.rows)} risks from {result.name}/{result.version} to {out}.")


@commands.command()
def serve(
    port: Annotated[int, typer.Option(min=1, max=65535)] = 3000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
) -> None:
    """Serve every approved model over HTTP."""
    with suppress(KeyboardInterrupt), riskops.serve(port, host) as serving:
        note(f"Serving at {serving.url}/models/NAME/predict. Press Ctrl-C to stop.")
        serving.process.wait()
        raise typer.Exit(FAILED)
