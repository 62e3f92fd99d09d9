"""Checking that each baseline rises with risk."""

from collections.abc import Iterator

import numpy as np

from riskops.cohort.dataset import Dataset
from riskops.core.findings import Finding, FindingCode
from riskops.core.masking import SMALLEST_COUNT
from riskops.stats.discrimination import auroc


def reversed_baselines(dataset: Dataset) -> Iterator[Finding]:
    for baseline in dataset.plan.baselines:
        values = baseline.read(dataset.rows.values)
        known = ~np.isnan(values) & ~dataset.outcomes.censored
        event = dataset.outcomes.event[known]
        cases, others = int(event.sum()), int((~event).sum())
        if min(cases, others) < SMALLEST_COUNT:
            continue
        area = auroc(event, values[known], np.ones(len(event))).value
        by_chance = np.sqrt((cases + others + 1) / (12 * cases * others))
        if area < 0.5 - max(0.05, 2.58 * by_chance):
            turned = "`risk: 1 - (…)`" if baseline.is_risk else "`points: -(…)`"
            yield Finding.blocking(
                FindingCode.BASELINE_REVERSED,
                f"The baseline `{baseline.name}` has an AUROC of {area:.2f}: it is lower where "
                f"risk is higher, so any model would beat it. Turn it round with {turned}.",
            )
