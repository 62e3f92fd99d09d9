"""The metrics that reviewers and gates read. Aggregates only."""

from riskops.core.frozen import Frozen
from riskops.stats.estimate import Estimate
from riskops.stats.performance import Estimates as Estimates
from riskops.stats.pooling import Pooled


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


class FollowUpSummary(Frozen):
    reached_end: int | None
    """Rows that were still observed, with no event, at the end of the window."""
    imputed_share: float
    """Of the estimated events, the share that fell after censoring and so was not seen."""
    depends_on_features: bool
    """Whether censoring does, so that the metrics rest on doubly robust outcomes."""


class FairnessGaps(Frozen):
    """The largest gaps between the levels of one subgroup."""

    oe_ratio: Estimate | None = None
    """The highest over the lowest."""
    thresholds: dict[str, Estimates] = {}
    """Sensitivity and net benefit: the highest less the lowest."""


class Strata(Frozen):
    """Sites or calendar periods, with a random-effects summary."""

    levels: dict[str, "Evidence"]
    pooled: dict[str, Pooled]


class ChampionComparison(PairedMetrics):
    """On the same rows, with the version that was champion at training as `baseline`."""

    version: int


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
    follow_up: FollowUpSummary | None = None
    fairness: dict[str, FairnessGaps] = {}
    sites: Strata | None = None
    periods: Strata | None = None
    horizons: dict[str, "Evidence"] = {}
    champion: ChampionComparison | None = None
    holdout_uses: int | None = None
    """How many versions in the private store were judged on this holdout, with this one."""


Strata.model_rebuild()
