"""The commands that evaluate predictions, and `calc`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import riskops
from riskops.cli.output import (
    FLAGGED,
    AsJson,
    Decimal,
    EncodingOption,
    Missing,
    ModelName,
    Quoting,
    Sheet,
    print_json,
    say,
)
from riskops.cli.summaries import print_evidence, print_trained
from riskops.core.masking import masked, show_count

if TYPE_CHECKING:
    from riskops.workflows.compare import Compared
    from riskops.workflows.evaluate import Evaluated
    from riskops.workflows.validate import Validated

commands = typer.Typer()

_SITE = "Data like the spec's, a YAML file that describes a site, or an external site's name."


@commands.command()
def evaluate(
    file: Annotated[Path, typer.Argument(help="A table with a row for each prediction.")],
    risk: Annotated[str, typer.Option(help="The column of risks, from 0 to 1.")],
    outcome: Annotated[str, typer.Option(help="The column of 0, 1, or 2 for a competing event.")],
    baseline: Annotated[list[str] | None, typer.Option(help="A column to compare with.")] = None,
    group: Annotated[list[str] | None, typer.Option(help="A column of subgroups.")] = None,
    follow_up: Annotated[str | None, typer.Option(help="The column of times.")] = None,
    window: Annotated[float | None, typer.Option(help="In the unit of --follow-up.")] = None,
    subject: Annotated[
        str | None, typer.Option(help="The column of patients, if any repeat.")
    ] = None,
    threshold: Annotated[list[float] | None, typer.Option(help="A risk to act at.")] = None,
    report: Annotated[Path | None, typer.Option(help="Where to write the HTML report.")] = None,
    missing: Missing = None,
    encoding: EncodingOption = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    quoting: Quoting = None,
    as_json: AsJson = False,
) -> None:
    """Evaluate any predictions. --baseline, --group and --threshold may be repeated."""
    result = riskops.evaluate(
        file,
        risk=risk,
        outcome=outcome,
        baseline=baseline or (),
        group=group or (),
        follow_up=follow_up,
        window=window,
        subject=subject,
        threshold=threshold or (),
        report=report,
        missing=missing,
        encoding=encoding,
        decimal=decimal,
        sheet=sheet,
        quoting=quoting,
    )
    _print_evaluation(result, as_json)


@commands.command()
def validate(
    model: ModelName,
    data: Annotated[str, typer.Argument(help=_SITE)],
    site: Annotated[str | None, typer.Option(help="A name for the site.")] = None,
    as_json: AsJson = False,
) -> None:
    """Judge a registered version at another site, and attach the result to it."""
    _print_evaluation(riskops.validate(model, data, site=site), as_json)


@commands.command()
def compare(
    model: ModelName,
    baseline: Annotated[str, typer.Argument(help="The version to compare it with.")],
    data: Annotated[str | None, typer.Argument(help=_SITE)] = None,
    as_json: AsJson = False,
) -> None:
    """Compare two versions on the same patients, by their held-out risks."""
    result = riskops.compare(model, baseline, data)
    if not as_json:
        say(f"Model: {result.model}. Baseline: {result.baseline}.")
    _print_evaluation(result, as_json)


@commands.command()
def held_out(
    model: ModelName,
    out: Annotated[Path, typer.Option(help="A .csv or .parquet file to write.")],
    as_json: AsJson = False,
) -> None:
    """Write a version's held-out risks to a private file, to check its evidence."""
    rows = len(riskops.held_out(model, out))
    if as_json:
        return print_json({"rows": rows, "out": out})
    say(f"Wrote {rows:,} rows to {out}. They are patient data.")


@commands.command()
def recalibrate(
    model: ModelName,
    data: Annotated[str | None, typer.Argument(help=_SITE)] = None,
    prevalence: Annotated[
        float | None, typer.Option(help="The true share with the outcome, in place of DATA.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="Use the logged outcomes from this day.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Register a new version whose risks suit the logged outcomes, a site or a prevalence."""
    result = riskops.recalibrate(model, data, prevalence=prevalence, since=since)
    (print_json if as_json else print_trained)(result)
    if not all(result.gates.values()):
        raise typer.Exit(FLAGGED)


@commands.command()
def calc(
    score: Annotated[str, typer.Argument(help="A published score's name, or a YAML file.")],
    file: Annotated[Path, typer.Argument(help="A table with a column for each input.")],
    out: Annotated[Path, typer.Option(help="A .csv or .parquet file to write.")],
    missing: Missing = None,
    encoding: EncodingOption = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    quoting: Quoting = None,
    as_json: AsJson = False,
) -> None:
    """Add a clinical score to each row of a table."""
    from riskops.workflows.calc import calc_to

    rows, unscored = calc_to(
        score,
        file,
        out,
        missing=missing,
        encoding=encoding,
        decimal=decimal,
        sheet=sheet,
        quoting=quoting,
    )
    if as_json:
        print_json({"rows": rows, "does_not_apply": masked(unscored), "out": out})
        return
    say(f"Wrote {rows:,} rows to {out}.")
    if unscored:
        say(f"The score does not apply to {show_count(unscored)} of them: see `score_reason`.")


def _print_evaluation(result: "Compared | Evaluated | Validated", as_json: bool) -> None:
    if as_json:
        return print_json(result)
    say(f"{show_count(result.rows)} rows, {show_count(result.events)} events.")
    print_evidence(result.evidence)
    for finding in result.findings:
        say(str(finding))
    say(f"Report: {result.report}")
