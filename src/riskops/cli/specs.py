"""Commands that read a spec and fit nothing."""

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
    print_table,
    say,
)
from riskops.core.masking import show_count

if TYPE_CHECKING:
    from riskops.workflows.plan import Plan

commands = typer.Typer()

SpecFile = Annotated[Path, typer.Argument(help="A spec file.")]


@commands.command()
def check(
    specs: Annotated[list[Path], typer.Argument(help="Spec files.")], as_json: AsJson = False
) -> None:
    """Validate specs, without reading data."""
    results = []
    for file in specs:
        problems = []
        try:
            name = riskops.check(file).name
            if not as_json:
                say(f"{file}: `{name}` is valid.")
        except riskops.SpecError as error:
            problems = error.problems
            note(str(error))
        results.append({"file": file, "valid": not problems, "problems": problems})
    if as_json:
        print_json({"specs": results})
    if not all(result["valid"] for result in results):
        raise typer.Exit(FAILED)


@commands.command()
def plan(
    spec: SpecFile,
    data: OwnData = None,
    sql: Annotated[bool, typer.Option("--sql", help="Print the queries.")] = False,
    patient: Annotated[
        str | None, typer.Option(help="Show this patient's events, and the values drawn from them.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show the cohort, every finding and the work that training would do."""
    if patient is not None:
        return _print_timeline(spec, data, patient, as_json)
    result = riskops.plan(spec, data)
    print_json(result) if as_json else _print_plan(result, sql)
    if any(finding.blocks for finding in result.findings):
        raise typer.Exit(FLAGGED)
    if not as_json:
        say(f"\nNext: {command_line('train', spec, data)}")


def _print_plan(result: "Plan", sql: bool) -> None:
    print_table(
        ["Step", "Removed", "Unknown", "Remaining"],
        (
            [step.name, *map(show_count, (step.removed, step.unknown, step.remaining))]
            for step in result.attrition
        ),
    )
    rows, patients, events = map(show_count, (result.rows, result.patients, result.events))
    say(f"{rows} rows of {patients} patients, with {events} events.")
    if (own := result.development).rows != result.rows:
        rows, events = show_count(own.rows), show_count(own.events)
        say(f"The model learns from {rows} rows, with {events} events.")
    shown = ", ".join(result.features[:40]) + (", ..." if len(result.features) > 40 else "")
    say(f"{len(result.features):,} features: {shown}")
    if size := result.sample_size:
        needed = f"{size.needed:,} patients, for {size.parameters:,} parameters"
        say(f"Riley's criteria ask for {needed}.")
        say(f"Training fits at most {result.fits:,} models.")
    for finding in sorted(result.findings, key=lambda finding: finding.blocks):
        say(str(finding))
    for query in result.sql if sql else ():
        say(f"\n{query};")


def _print_timeline(spec: Path, data: str | None, patient: str, as_json: bool) -> None:
    from riskops.workflows.timeline import timeline

    found = timeline(spec, patient, data)
    if as_json:
        return print_json(found)
    if found.events:
        print_table(list(found.events[0]), (list(event.values()) for event in found.events))
    for row in found.rows:
        say(f"Index time {row.index_time}: {row.standing}")
        print_table(["Variable", "Value"], row.values.items())
    if not found.rows:
        say("This patient has no index time.")


@commands.command()
def extract(
    spec: SpecFile,
    out: Annotated[Path, typer.Option(help="A .csv, .csv.gz or .parquet file.")],
    data: OwnData = None,
    as_json: AsJson = False,
) -> None:
    """Write the cohort, with its outcome and every variable."""
    from riskops.workflows.extract import extract_to

    rows = extract_to(riskops.check(spec, data), out, note)
    if as_json:
        return print_json({"rows": rows, "out": out})
    say(f"Wrote {show_count(rows)} rows to {out}.")


@commands.command()
def synth(
    out: Annotated[Path, typer.Option(help="A new folder.")],
    patients: Annotated[int, typer.Option(help="How many.")] = 10_000,
    form: Annotated[str, typer.Option("--form", "--format", help="omop or meds.")] = "omop",
    site: Annotated[
        str, typer.Option(help="a, b or c, whose patients and habits differ; or all.")
    ] = "a",
    seed: Annotated[int, typer.Option(help="One seed always gives the same records.")] = 0,
    drift: Annotated[float, typer.Option(help="Yearly change in log hazard, such as 0.03.")] = 0,
    messy: Annotated[
        bool, typer.Option("--messy", help="The same patients, as real exports hold them.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write made-up patient records, with a known true risk."""
    result = riskops.synth(out, patients, form=form, site=site, seed=seed, drift=drift, messy=messy)
    if as_json:
        return print_json(result)
    say(f"Wrote {result.events:,} events of {result.patients:,} made-up patients to {out}.")
    until = ", observed_until: last_event" if form == "meds" else ""
    until += f", time_zone: {result.time_zone}" if result.time_zone else ""
    say(f"In a spec: data: {{{form}: {out / 'a' if site == 'all' else out}{until}}}")
