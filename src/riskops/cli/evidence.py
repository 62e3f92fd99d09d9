"""Showing evidence."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from riskops.cli.output import AsJson, print_json, print_table, say

if TYPE_CHECKING:
    from riskops.evidence.evidence import Evidence

commands = typer.Typer()


@commands.command()
def calc(
    score: Annotated[str, typer.Argument(help="A published score's name, or a YAML file.")],
    file: Annotated[Path, typer.Argument(help="A table with a column for each input.")],
    out: Annotated[Path, typer.Option(help="A .csv or .parquet file to write.")],
    as_json: AsJson = False,
) -> None:
    """Add a clinical score to each row of a table."""
    from riskops.core.masking import masked, show_count
    from riskops.workflows.calc import calc_to

    rows, unscored = calc_to(score, file, out)
    if as_json:
        print_json({"rows": rows, "does_not_apply": masked(unscored), "out": out})
        return
    say(f"Wrote {rows:,} rows to {out}.")
    if unscored:
        say(f"The score does not apply to {show_count(unscored)} of them: see `score_reason`.")


def print_evidence(evidence: "Evidence") -> None:
    from riskops.evidence.wording import LABELS, show_estimate

    sides = {
        "Model": evidence.model,
        "Baseline": evidence.baseline,
        "Difference": evidence.difference,
    }
    sides = {title: figures for title, figures in sides.items() if figures}
    print_table(
        ["With 95% intervals", *sides],
        (
            [LABELS[name], *(show_estimate(figures.get(name)) for figures in sides.values())]
            for name in evidence.model
        ),
    )
