"""What follows from acting on some rows and not on the others."""

import numpy as np

from riskops.core.arrays import Bools, Floats
from riskops.core.masking import SMALLEST_COUNT
from riskops.stats.estimate import Estimate
from riskops.stats.incidence import LifeTable
from riskops.stats.sample import Sample


def decisions(
    sample: Sample, flagged: Bools, cutoff: float, rules_out: bool = False
) -> dict[str, Estimate | None]:
    """A rule-out flags the low risks, so there the rows that it leaves are the positives."""
    positive = ~flagged if rules_out else flagged
    share, clusters = sample.mean(positive), sample.clusters
    caught, missed = sample.incidence(positive), sample.incidence(~positive)
    false_alarms, spared = share - caught, (1 - share) - missed
    proportions = {
        "sensitivity": (caught / (caught + missed), sample.event),
        "specificity": (spared / (spared + false_alarms), ~sample.event),
        "ppv": (caught / share, positive),
        "npv": (spared / (1 - share), ~positive),
        "f1": (caught * 2 / (share + caught + missed), positive | sample.event),
        "share_flagged": (1 - share if rules_out else share, np.ones_like(positive)),
        "events_missed": (missed, np.ones_like(positive)),
    }
    figures = {
        name: figure.proportion(clusters, among)
        for name, (figure, rows) in proportions.items()
        if (among := sample.count_patients(rows)) >= SMALLEST_COUNT
    }
    if 0 < cutoff < 1:
        odds, everyone = cutoff / (1 - cutoff), sample.incidence()
        figures["net_benefit"] = (caught - false_alarms * odds).interval(clusters)
        figures["net_benefit_treat_all"] = (everyone - (1 - everyone) * odds).interval(clusters)
    return figures


def net_benefit_curve(sample: Sample, risk: Floats, cutoffs: Floats) -> Floats:
    """The net benefit of treating at or above each of some rising cut-offs."""
    table = LifeTable.of(sample, np.searchsorted(cutoffs, risk, "right"), len(cutoffs) + 1)
    table = table.and_above()
    share, rate = table.sizes[1:] / table.sizes[0], table.incidence()[1:, -1]
    return np.asarray(share * (rate - (1 - rate) * cutoffs / (1 - cutoffs)))
