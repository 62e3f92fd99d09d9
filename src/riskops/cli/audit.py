"""Commands that check the record."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import riskops
from riskops.cli.output import (
    FAILED,
    FLAGGED,
    AsJson,
    ModelName,
    print_json,
    print_table,
    progress_bar,
    say,
)

if TYPE_CHECKING:
    from riskops.registry.ledger import Entry

commands = typer.Typer()

_SHOWN = 10


@commands.command()
def audit(
    name: Annotated[str | None, typer.Argument(help="Show only this model.")] = None,
    out: Annotated[Path | None, typer.Option(help="Export to a .csv or .jsonl file.")] = None,
    contains: Annotated[str | None, typer.Option(help="An earlier head to look for.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show who did what, and verify the ledger, the aliases and the sealed files."""
    result = riskops.audit(name, out=out, contains=contains)
    if as_json:
        print_json({"verified": not result.faults} | vars(result))
    else:
        if out:
            say(f"Wrote {len(result.entries):,} entries to {out}.")
        elif result.entries:
            print_table(["#", "When", "Who", "Did", "What", "Why"], map(_row, result.entries))
        for fault in result.faults:
            say(f"FAULT: {fault}")
        if not result.faults:
            say(f"Verified. Head: {result.head}" if result.head else "The ledger is empty.")
    if result.faults:
        raise typer.Exit(FAILED)


def _row(entry: "Entry") -> list[object]:
    what = f"{entry.model}/{entry.version}"
    if not entry.model and entry.hash == entry.content_hash():
        detail = json.loads(entry.detail)
        roles = f": {', '.join(detail['roles']) or 'removed'}" if "roles" in detail else ""
        what = detail["account"] + roles
    who = entry.actor + ("" if entry.signed_in else " (asserted)")
    return [entry.position, entry.time, who, entry.action, what, entry.reason]


@commands.command()
def reproduce(model: ModelName, as_json: AsJson = False) -> None:
    """Train again from a version's sealed spec, and compare the data and the evidence."""
    with progress_bar() as progress:
        result = riskops.reproduce(model, progress)
    if as_json:
        print_json(result)
    else:
        say(f"The data {'matches' if result.data_matches else 'DIFFERS'}.")
        say(f"The evidence {'matches' if result.evidence_matches else 'DIFFERS'}.")
        changes = [*list(result.differences.items())[:_SHOWN], *result.libraries.items()]
        if changes:
            print_table(["", "Sealed", "Now"], ([key, *values] for key, values in changes))
        if len(result.differences) > _SHOWN:
            say(f"--json lists all {len(result.differences):,} figures that differ.")
    if not (result.data_matches and result.evidence_matches):
        raise typer.Exit(FLAGGED)
