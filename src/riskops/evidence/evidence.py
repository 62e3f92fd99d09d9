"""The figures that reviewers and gates read. Aggregates only."""

from riskops.core.frozen import Frozen
from riskops.stats.estimate import Estimate

Figures = dict[str, Estimate]
"""Statistics by name. One that does not exist for these rows is left out."""


class Evidence(Frozen):
    """Counts are None where masked, and a group that is too small has no figures."""

    rows: int | None
    events: int | None
    model: Figures = {}
    baseline: Figures = {}
    difference: Figures = {}
    """Model minus baseline, on the rows where the baseline applies."""
    thresholds: dict[str, Figures] = {}
    subgroups: dict[str, dict[str, "Evidence"]] = {}
    external: dict[str, "Evidence"] = {}
