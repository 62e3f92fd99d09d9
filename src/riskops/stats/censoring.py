"""Censoring that depends on the features, as when a drug came into use lately.

Weights from one Kaplan-Meier curve then keep a group's cases and drop its non-cases. Training
completes the censored labels instead, and evaluation uses doubly robust outcomes.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtri

from riskops.core.arrays import Floats, Ints
from riskops.core.masking import SMALLEST_COUNT
from riskops.stats.calibration import bounded, log_odds
from riskops.stats.hazards import Periods
from riskops.stats.numerics import numeric_context
from riskops.stats.outcomes import COMPETING, Outcomes
from riskops.stats.sample import Sample
from riskops.stats.smooth import spline

_FALSE_ALARMS = 0.005
_MAX_WEIGHT = 20
_SPLITS = (0.03, 0.15, 0.5, 0.85, 0.97)


def depends_on(outcomes: Outcomes, patients: Ints, features: Floats | csr_array) -> bool:
    """Whether any feature tells who is censored: log-rank tests, with Bonferroni's correction.

    One row of each patient is tested, so that the rows are independent.
    """
    if outcomes.censored.sum() < SMALLEST_COUNT:
        return False
    order = np.random.default_rng(0).permutation(len(patients))
    rows = order[np.unique(patients[order], return_index=True)[1]]
    outcomes, features = outcomes[rows], features[rows]
    censored = outcomes.censored
    ends, lost = np.unique(outcomes.time[censored], return_counts=True)
    at_risk = len(rows) - np.searchsorted(np.sort(outcomes.time), ends, side="right") + lost
    expected = np.append(0, np.cumsum(lost / at_risk))[
        np.searchsorted(ends, outcomes.time) + censored
    ]
    sums = np.column_stack([censored, expected])
    seen, due = np.vstack([np.empty((0, 2)), *(side.T @ sums for side in _splits(features))]).T
    total = censored.sum()
    is_testable = (due > 1e-9) & (total - due > 1e-9)
    if not is_testable.any():
        return False
    seen, due = seen[is_testable], due[is_testable]
    # The likelihood ratio, which unlike the score holds its level in a small group.
    deviance = sum(
        2 * o * np.log(np.maximum(o, 1e-300) / e)
        for o, e in ((seen, due), (total - seen, total - due))
    )
    return bool(np.max(deviance) > ndtri(_FALSE_ALARMS / 2 / len(due)) ** 2)


def _splits(features: Floats | csr_array) -> Iterator[np.ndarray | csr_array]:
    """Indicator columns: each feature missing, and above each of a few quantiles."""
    if isinstance(features, csr_array):
        columns = features.tocsc()
        is_full = np.diff(columns.indptr) > features.shape[0] * _SPLITS[0]
        yield columns[:, ~is_full] != 0
        each = (columns[:, [i]].toarray()[:, 0] for i in np.flatnonzero(is_full))
    else:
        each = (column for column in features.T)
    for column in each:
        missing = np.isnan(column)
        if not missing.all():
            known = column[~missing]
            cuts = np.quantile(known, _SPLITS, method="lower")
            if (rarely_lower := known[known < cuts[0]]).size and cuts[0] == cuts[1]:
                cuts = np.append(cuts, rarely_lower.max())
            yield np.column_stack([missing, column[:, None] > np.unique(cuts)])


@numeric_context()
def completed_labels(
    outcomes: Outcomes, patients: Ints, features: Floats | csr_array
) -> Floats | None:
    """1, 0, or for a censored row its probability of the event in the rest of the window.

    None where censoring shows no dependence on the features. These labels are for fitting: they
    share their noise with a model that was fitted to them, and would flatter it.
    """
    if not depends_on(outcomes, patients, features):
        return None
    periods = Periods(outcomes)
    causes = (outcomes.event, outcomes.status == COMPETING)
    _, at_exit = periods.remaining_risk(*(periods.boosted_hazard(c, features) for c in causes))
    return np.where(outcomes.censored, at_exit[np.arange(len(outcomes)), periods.last], causes[0])


@numeric_context()
def doubly_robust(sample: Sample, features: Floats | csr_array, risks: Iterable[Floats]) -> Sample:
    """The sample with augmented outcomes, if its censoring depends on the features.

    Their mean in any group is its risk, if either the censoring model or the outcome model is
    right. The latter reads `risks`, which are those to be judged, and the risk of censoring.
    Rubin and van der Laan, Int J Biostat 2007;3(1):4.
    """
    outcomes = sample.outcomes
    if not depends_on(outcomes, sample.patients, features):
        return sample
    periods = Periods(outcomes)
    lost = periods.boosted_hazard(outcomes.censored, features) * periods.widths
    scores = [np.log(lost.sum(axis=1)), *(log_odds(bounded(risk)) for risk in risks)]
    terms = np.hstack([_terms(score) for score in scores])
    causes = (outcomes.event, outcomes.status == COMPETING)
    at_start, at_exit = periods.remaining_risk(
        *(periods.proportional_hazard(cause, terms) for cause in causes)
    )
    ended = np.flatnonzero(outcomes.status)
    at_exit[ended, periods.last[ended]] = outcomes.event[ended]
    weight = np.minimum(np.exp(np.cumsum(lost, axis=1) - lost / 2), _MAX_WEIGHT)
    changes = weight * (at_exit - at_start) * (periods.exposure > 0)
    return replace(sample, augmented=at_start[:, 0] + changes.sum(axis=1))


def _terms(score: Floats) -> Floats:
    """A standardised spline of a score, and a term for its absence."""
    absent = np.isnan(score)
    if absent.all():
        return np.empty((len(score), 0))
    score = np.where(absent, np.nanmedian(score), score)
    knots = np.unique(np.quantile(score, [0.05, 0.35, 0.65, 0.95]))
    terms = np.column_stack([spline(score, knots)[:, 1:], absent])
    terms = terms[:, np.ptp(terms, axis=0) > 1e-9]
    return np.asarray((terms - terms.mean(axis=0)) / terms.std(axis=0))
