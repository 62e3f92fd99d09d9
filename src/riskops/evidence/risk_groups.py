"""Groups of equal size by predicted risk, followed through time."""

from dataclasses import dataclass

import numpy as np

from riskops.core.arrays import Floats, Ints
from riskops.core.masking import SMALLEST_COUNT
from riskops.evidence.evidence import RiskGroup, RiskGroups
from riskops.evidence.predictions import counts, has_enough_events, with_complement_masked
from riskops.stats.cox import CoxRegression
from riskops.stats.estimate import Estimate
from riskops.stats.numerics import numeric_context
from riskops.stats.sample import Sample


@dataclass(frozen=True)
class RiskGroupData:
    """Each row once, with one outcome."""

    sample: Sample
    group: Ints
    covariates: Floats
    """A column for each term that hazard ratios are adjusted for."""

    @property
    def has_times(self) -> bool:
        outcomes = self.sample.outcomes
        return bool((outcomes.time < outcomes.window).any() and (self.sample.sampling == 1).all())


@numeric_context()
def assess_groups(data: RiskGroupData) -> RiskGroups:
    """A group with few events, or few without, shows no metric and is left out of the Cox fit."""
    samples = {int(g): data.sample[data.group == g] for g in np.unique(data.group)}
    shown = [g for g, sample in samples.items() if has_enough_events(sample.event)]
    ratios: dict[int, Estimate | None] = {}
    trend, p = None, None
    if data.has_times and len(shown) > 1:
        rows = np.isin(data.group, shown)
        fit = _fit(data, rows, data.group[:, None] == shown[1:])
        clusters = data.sample[rows].clusters
        terms = zip(shown[1:], fit.coefficients(), strict=False)
        ratios = {shown[0]: Estimate(estimate=1)}
        ratios |= {g: term.contrast(clusters, np.exp) for g, term in terms}
        p = fit.proportional_hazards_p()
    if data.has_times and len(samples) > 1 and data.sample.event.sum() >= SMALLEST_COUNT:
        steps = _fit(data, np.ones(len(data.group), dtype=bool), data.group[:, None])
        trend = steps.coefficients()[0].contrast(data.sample.clusters, np.exp)
    groups = {
        str(g + 1): RiskGroup(
            **counts(sample.event),
            risk=sample.incidence().proportion(sample.clusters, len(sample))
            if g in shown
            else None,
            hazard_ratio=ratios.get(g),
        )
        for g, sample in samples.items()
    }
    return RiskGroups(
        groups=with_complement_masked(groups, data.sample.event),
        hazard_ratio_per_group=trend,
        proportional_hazards_p=p,
    )


def _fit(data: RiskGroupData, rows: np.ndarray, terms: np.ndarray) -> CoxRegression:
    """A covariate that tells nothing of its own among the cases is left out."""
    sample, design = data.sample[rows], terms[rows].astype(np.float64)
    for column in data.covariates[rows].T:
        wider = np.column_stack([design, column])
        cases = wider[sample.event]
        if np.linalg.matrix_rank(cases - cases.mean(axis=0)) == wider.shape[1]:
            design = wider
    return CoxRegression(sample.outcomes, design)
