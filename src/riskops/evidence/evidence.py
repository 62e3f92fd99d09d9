"""The metrics that reviewers and gates read. Aggregates only."""

from riskops.core.frozen import Frozen
from riskops.stats.estimate import Estimate
from riskops.stats.performance import Estimates as Estimates


class GroupCounts(Frozen):
    """Counts are None where masked, and a group that is too small has no metrics."""

    rows: int | None
    events: int | None


class ModelMetrics(GroupCounts):
    model: Estimates = {}


class PairedMetrics(ModelMetrics):
    baseline: Estimates = {}
    difference: Estimates = {}
    """Model minus baseline, on the rows where the baseline applies."""


class BaselineComparison(PairedMetrics):
    """The model and one baseline, both on the rows where that baseline applies."""

    elsewhere: ModelMetrics | None = None
    """The model on the other rows, if there are any."""


class AlgorithmComparison(Frozen):
    """One algorithm's best trial, and its lead over each other's on the same outer folds."""

    model: Estimates
    minus: dict[str, Estimates]


class RiskGroup(GroupCounts):
    risk: Estimate | None = None
    hazard_ratio: Estimate | None = None
    """Against the lowest group that has enough events, whose own is 1 with no interval."""


class RiskGroups(Frozen):
    """One outcome in groups of equal size, numbered from 1 for the lowest predicted risk."""

    groups: dict[str, RiskGroup]
    hazard_ratio_per_group: Estimate | None = None
    proportional_hazards_p: float | None = None


class Evidence(PairedMetrics):
    """`model` is on all rows; `baseline` and `difference` are those of the first baseline."""

    baselines: dict[str, BaselineComparison] = {}
    thresholds: dict[str, Estimates] = {}
    deciles: dict[str, Estimates] = {}
    subgroups: dict[str, dict[str, "Evidence"]] = {}
    parts: dict[str, "Evidence"] = {}
    risk_groups: dict[str, RiskGroups] = {}
    algorithms: dict[str, AlgorithmComparison] = {}
    external: dict[str, "Evidence"] = {}
