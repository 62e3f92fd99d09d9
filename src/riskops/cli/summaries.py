"""Printing a version's evidence, as several commands do."""

from typing import TYPE_CHECKING

from riskops.cli.output import print_table, say
from riskops.core.masking import SMALLEST_COUNT, show_count

if TYPE_CHECKING:
    from riskops.evidence.evidence import Evidence
    from riskops.workflows.train import Trained


def print_trained(result: "Trained") -> None:
    say(
        f"Registered {result.name}/{result.version}: "
        f"{result.rows:,} rows, {result.events:,} events."
    )
    if (evaluated := result.evidence).rows != result.rows:
        rows, events = show_count(evaluated.rows), show_count(evaluated.events)
        say(f"Evaluated on {rows} rows, with {events} events.")
    print_evidence(result.evidence)
    for name, passed in result.gates.items():
        say(f"Gate `{name}`: {'passed' if passed else 'FAILED'}")
    if result.objections:
        say(f"It cannot be approved: {'; '.join(result.objections)}.")
    for finding in result.findings:
        say(str(finding))
    say(f"Report: {result.report}")


def print_evidence(evidence: "Evidence") -> None:
    """The key figures. The report and `--json` hold the rest."""
    from riskops.evidence.labels import HEADLINE, LABELS, show_estimate

    if not evidence.model:
        return say(f"Figures need {SMALLEST_COUNT} rows with the outcome, and as many without.")
    sides = {"Model": evidence.model}
    if evidence.baseline:
        first = next(iter(evidence.baselines.values()))
        sides |= {"Model, where the baseline applies": first.model} if first.elsewhere else {}
        sides |= {"Baseline": evidence.baseline, "Difference": evidence.difference}
    if champion := evidence.champion:
        sides[f"Less the champion, version {champion.version}"] = champion.difference
    sides |= {f"Model by {name}": early.model for name, early in evidence.horizons.items()}
    sides |= {f"Model at {name}": site.model for name, site in evidence.external.items()}
    print_table(
        ["With 95% intervals", *sides],
        (
            [LABELS[name], *(show_estimate(figures.get(name)) for figures in sides.values())]
            for name in HEADLINE
            if name in evidence.model
        ),
    )
