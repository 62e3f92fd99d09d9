"""Classification metrics and net benefit at a risk threshold.

Vickers and Elkin, Med Decis Making 2006;26:565. With censoring, Vickers et al., BMC Med Inform
Decis Mak 2008;8:53.
"""

import numpy as np

from riskops.core.arrays import Bools, Floats
from riskops.core.masking import SMALLEST_COUNT
from riskops.stats.estimate import Estimate, Linearised
from riskops.stats.incidence import LifeTable
from riskops.stats.sample import Sample


def threshold_metrics(
    sample: Sample, flagged: Bools, cutoff: float, rules_out: bool = False
) -> dict[str, Estimate | None]:
    """A rule-out flags the low risks, so there the rows that it leaves are the positives."""
    positive = ~flagged if rules_out else flagged
    share, clusters = sample.mean(positive), sample.clusters
    true_positive, false_negative = sample.incidence(positive), sample.incidence(~positive)
    false_positive, true_negative = share - true_positive, (1 - share) - false_negative
    proportions = {
        "sensitivity": (true_positive / (true_positive + false_negative), sample.event),
        "specificity": (true_negative / (true_negative + false_positive), ~sample.event),
        "ppv": (true_positive / share, positive),
        "npv": (true_negative / (1 - share), ~positive),
        "f1": (
            true_positive * 2 / (share + true_positive + false_negative),
            positive | sample.event,
        ),
        "share_flagged": (1 - share if rules_out else share, np.ones_like(positive)),
        "events_missed": (false_negative, np.ones_like(positive)),
    }
    metrics = {
        name: metric.proportion(clusters, denominator)
        for name, (metric, rows) in proportions.items()
        if (denominator := sample.count_patients(rows)) >= SMALLEST_COUNT
    }
    if (ppv := metrics.get("ppv")) and ppv.lower and ppv.upper:
        metrics["number_needed_to_evaluate"] = Estimate(
            estimate=1 / ppv.estimate, lower=1 / ppv.upper, upper=1 / ppv.lower
        )
    if 0 < cutoff < 1:
        own = net_benefit(sample, positive, cutoff)
        of_all = net_benefit(sample, np.ones_like(positive), cutoff)
        metrics["net_benefit"] = own.interval(clusters)
        metrics["net_benefit_treat_all"] = of_all.interval(clusters)
        metrics["net_benefit_minus_treat_all"] = (own - of_all).interval(clusters)
    return metrics


def net_benefit(sample: Sample, treated: Bools, cutoff: float) -> Linearised:
    """True positives less false positives at the cut-off's odds, as a share of all rows."""
    true_positive = sample.incidence(treated)
    return true_positive - (sample.mean(treated) - true_positive) * (cutoff / (1 - cutoff))


def net_benefit_curve(sample: Sample, risk: Floats, cutoffs: Floats) -> Floats:
    """The net benefit of treating at or above each of some rising cut-offs."""
    table = LifeTable.at_window(sample, np.searchsorted(cutoffs, risk, "right"), len(cutoffs) + 1)
    table = table.cumulative_from_top()
    share, rate = table.sizes[1:] / table.sizes[0], table.incidence()[1:, -1]
    return np.asarray(share * (rate - (1 - rate) * cutoffs / (1 - cutoffs)))
