"""Commands that give risks."""

from contextlib import suppress
from typing import Annotated

import typer

import riskops
from riskops.cli.output import AsJson, ModelName, note, print_json, print_table, say
from riskops.cli.up import Port
from riskops.core.errors import RiskopsError
from riskops.core.masking import masked, show_count

commands = typer.Typer()
keys = typer.Typer(help="Manage the keys that callers send to the endpoints.", no_args_is_help=True)
commands.add_typer(keys, name="keys")

Caller = Annotated[str, typer.Argument(help="The caller's name, as the log will record it.")]


@commands.command()
def predict(
    model: ModelName,
    file: Annotated[str | None, typer.Argument(help="Rows as the source holds them.")] = None,
    out: Annotated[
        str | None, typer.Option(help="A .csv, .csv.gz or .parquet file, or a postgresql:// URL.")
    ] = None,
    table: Annotated[str | None, typer.Option(help="The PostgreSQL table to add to.")] = None,
    as_of: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="Score and log those who became eligible that day."),
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="With --as-of, start from this day.")
    ] = None,
    worklist: Annotated[str | None, typer.Option(help="An .html page for clinicians.")] = None,
    as_json: AsJson = False,
) -> None:
    """Score every row of a file, or everyone who is newly eligible."""
    result = riskops.predict(
        model, file, out, table=table, as_of=as_of, since=since, worklist=worklist
    )
    version = f"{result.name}/{result.version}"
    if not result.approved:
        note(f"{version} is not approved. Its risks are marked so, and are not for patient care.")
    if as_of and not result.rows:
        note("Nobody became eligible. If that is unusual, check that the source is up to date.")
    if as_json:
        return print_json(dict(result) | {"rows": masked(result.rows)})
    places = (result.out, result.table, result.worklist, result.logged and "the prediction log")
    where = " and ".join(map(str, filter(None, places))) or "nowhere"
    say(f"Wrote {show_count(result.rows)} risks from {version} to {where}.")


@commands.command()
def serve(
    port: Port = 3000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    workers: Annotated[
        int | None,
        typer.Option(min=1, max=256, help="Processes to run. [default: RISKOPS_WORKERS, or 1]"),
    ] = None,
    retention: Annotated[
        str | None, typer.Option(help="How long the log is kept, such as 2y. [default: for ever]")
    ] = None,
) -> None:
    """Serve every approved model over HTTP."""
    starting = riskops.serve(port, host, workers=workers, retention=retention)
    with suppress(KeyboardInterrupt), starting as serving:
        if serving.new_key:
            note(f"There was no key, so here is one. It is shown only once:\n  {serving.new_key}")
        note(f"Serving at {serving.url}/models/NAME/predict, with examples at {serving.url}/docs")
        note("Press Ctrl-C to stop.")
        serving.process.wait()
        raise RiskopsError("The server stopped.")


@commands.command("move-log")
def move_log() -> None:
    """Move the prediction log, keys and alerts to the PostgreSQL database in RISKOPS_LOG_URI."""
    moved = riskops.move_log()
    say(f"Moved {show_count(moved.get('predictions', 0))} predictions, with the keys and alerts.")


@keys.command()
def add(
    name: Caller,
    model: Annotated[
        list[str] | None, typer.Option(help="A model that it may call. [default: all]")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make a key, and print it once."""
    from riskops.workflows.keys import add_key

    secret = add_key(name, model or ())
    note("Keep this key: it cannot be shown again.")
    print_json({"name": name, "key": secret}) if as_json else say(secret)


@keys.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the keys, without their secrets."""
    from riskops.workflows.keys import list_keys

    if as_json:
        return print_json({"keys": list_keys()})
    rows = [(k.name, ", ".join(k.models) or "all", k.created, k.revoked) for k in list_keys()]
    print_table(["Name", "Models", "Made", "Revoked"], rows)


@keys.command()
def revoke(name: Caller) -> None:
    """Stop a key from working, on running servers too."""
    from riskops.workflows.keys import revoke_key

    revoke_key(name)
    say(f"Revoked the key `{name}`.")
