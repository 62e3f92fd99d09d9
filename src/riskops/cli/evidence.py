"""Showing evidence."""

from typing import TYPE_CHECKING

from riskops.cli.output import print_table

if TYPE_CHECKING:
    from riskops.evidence.evidence import Evidence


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
