"""Every statistic of one set of predictions, and the paired differences between two."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskops.core.arrays import Floats
from riskops.stats import calibration
from riskops.stats.concordance import concordance
from riskops.stats.discrimination import average_precision, ranked_auroc, ranks
from riskops.stats.estimate import Estimate, Linearised, clip_to_unit, ratio
from riskops.stats.sample import Sample
from riskops.stats.smooth import CalibrationCurve, expected_calibration_error

Estimates = dict[str, Estimate]
"""Statistics by name. One that does not exist for these rows is left out."""

_RANK_STATISTICS = ("auroc", "average_precision", "harrell_c", "uno_c")
_WIDENING = 1.5
"""1 would allow for the variance alone. The folds' models also fall short of the final one."""


def fold_disagreement(risks: list[Floats]) -> float:
    """How much of a ranking is noise, from 0 to 1, given each fold's risks for the same rows.

    It is the jackknife variance of a row's rank, as a share of the ranks' variance between rows.
    """
    places = []
    for risk in risks:
        sizes = np.bincount(rank := ranks(risk))
        places.append((np.cumsum(sizes) - sizes / 2)[rank])
    noise, spread = np.var(places, axis=0).mean() * (len(risks) - 1), np.var(places, axis=1).mean()
    return float(min(noise / spread, 1)) if spread else 0.0


def drop_undefined(metrics: dict[str, Estimate | None]) -> Estimates:
    return {name: metric for name, metric in metrics.items() if metric}


@dataclass(frozen=True)
class Performance:
    """Discrimination reads `points`. The rest reads `risk`, and is left out if any is missing."""

    sample: Sample
    points: Floats
    risk: Floats
    disagreement: float = 0.0
    """Between the folds' models, if the predictions are pooled from several."""

    @cached_property
    def has_risks(self) -> bool:
        return not np.isnan(self.risk).any()

    @cached_property
    def comparable(self) -> dict[str, Linearised]:
        """The statistics on which two sets of predictions are compared."""
        sample, rank = self.sample, ranks(self.points)
        rows = (sample.label, rank, sample.weight)
        found = {
            "auroc": sample.adjusted(ranked_auroc(*rows)),
            "average_precision": sample.adjusted(average_precision(*rows)),
        }
        if sample.outcomes.timed or sample.is_censored:
            weight = sample.outcomes.weights() * sample.sampling
            found["harrell_c"], found["uno_c"] = concordance(sample.outcomes, rank, weight)
        if self.has_risks:
            error = sample.adjusted(calibration.brier(sample.label, self.risk, sample.weight))
            rate = sample.incidence()
            found |= {"brier": error, "scaled_brier": 1 - error / (rate * (1 - rate))}
        return found

    @cached_property
    def metrics(self) -> Estimates:
        sample, risk, clusters = self.sample, self.risk, self.sample.clusters
        scales: dict[str, Callable[[float], float]] = {"scaled_brier": float}
        found = {
            name: metric.widened(clusters, self._between_folds(name)).interval(
                clusters, scales.get(name, clip_to_unit)
            )
            for name, metric in self.comparable.items()
        }
        if self.has_risks:
            log_oe_ratio = calibration.observed_over_expected(sample, risk)
            intercept = calibration.calibration_intercept(sample, risk)
            found |= {
                "observed_risk": sample.incidence().proportion(clusters, len(sample)),
                "mean_risk": sample.mean(risk).interval(clusters, clip_to_unit),
                "oe_ratio": log_oe_ratio.interval(clusters, np.exp),
                "calibration_intercept": intercept.interval(clusters),
                "calibration_slope": calibration.calibration_slope(sample, risk).interval(clusters),
                "cox_slope": calibration.cox_slope(sample, risk).interval(clusters),
                **CalibrationCurve(sample, risk).distances(),
                "ece": expected_calibration_error(sample, risk),
            }
        return drop_undefined(found)

    def minus(self, other: "Performance") -> Estimates:
        """Differences on the same rows, with the continuous NRI and the IDI.

        Pencina et al., Stat Med 2008;27:157 (IDI) and 2011;30:11 (continuous NRI).
        """
        first, second = self.comparable, other.comparable
        found = {name: first[name] - second[name] for name in first if name in second}
        if self.has_risks and other.has_risks:
            change = self.risk - other.risk
            up_in_cases, up_in_others = self._by_outcome(np.sign(change))
            in_cases, in_others = self._by_outcome(change)
            found |= {
                "nri": up_in_cases - up_in_others,
                "nri_events": up_in_cases,
                "nri_non_events": up_in_others * -1,
                "idi": in_cases - in_others,
            }
        clusters, share = self.sample.clusters, self.disagreement + other.disagreement
        for name, difference in found.items():
            extra = self._between_folds(name) + other._between_folds(name)
            found[name] = difference.widened(
                clusters, extra or share * difference.error(clusters) ** 2
            )
        return drop_undefined({name: each.contrast(clusters) for name, each in found.items()})

    def _between_folds(self, name: str) -> float:
        """The variance that a rank statistic gains from each row's part in the other folds' models.

        It adds in full to a paired difference, however alike the two rankings are.
        """
        if name not in _RANK_STATISTICS or not self.disagreement:
            return 0.0
        variance = self.comparable[name].error(self.sample.clusters) ** 2
        return _WIDENING * self.disagreement * variance

    def _by_outcome(self, values: Floats) -> tuple[Linearised, Linearised]:
        sample = self.sample
        cases, others = sample.weight * sample.label, sample.weight * (1 - sample.label)
        return (
            sample.adjusted(ratio(cases * values, cases)),
            sample.adjusted(ratio(others * values, others)),
        )
