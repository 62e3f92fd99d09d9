"""Every statistic of one set of predictions, and the paired differences between two."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskops.core.arrays import Floats
from riskops.stats import calibration
from riskops.stats.concordance import concordance
from riskops.stats.discrimination import average_precision, ranked_auroc, ranks
from riskops.stats.estimate import Estimate, Linearised, ratio, within_unit
from riskops.stats.sample import Sample
from riskops.stats.smooth import CalibrationCurve, expected_calibration_error

Estimates = dict[str, Estimate]
"""Statistics by name. One that does not exist for these rows is left out."""


def existing(figures: dict[str, Estimate | None]) -> Estimates:
    return {name: figure for name, figure in figures.items() if figure}


@dataclass(frozen=True)
class Performance:
    """Discrimination reads `points`. The rest reads `risk`, and is left out if that has gaps."""

    sample: Sample
    points: Floats
    risk: Floats

    @cached_property
    def has_risks(self) -> bool:
        return not np.isnan(self.risk).any()

    @cached_property
    def comparable(self) -> dict[str, Linearised]:
        """The statistics on which two sets of predictions are compared."""
        sample, rank = self.sample, ranks(self.points)
        rows = (sample.event, rank, sample.weight)
        found = {
            "auroc": sample.adjusted(ranked_auroc(*rows)),
            "average_precision": sample.adjusted(average_precision(*rows)),
        }
        if sample.outcomes.timed or sample.is_censored:
            found["harrell_c"], found["uno_c"] = concordance(sample.outcomes, rank, sample.weight)
        if self.has_risks:
            error = sample.adjusted(calibration.brier(sample.event, self.risk, sample.weight))
            rate = sample.incidence()
            found |= {"brier": error, "scaled_brier": 1 - error / (rate * (1 - rate))}
        return found

    @cached_property
    def figures(self) -> Estimates:
        sample, risk, clusters = self.sample, self.risk, self.sample.clusters
        scales: dict[str, Callable[[float], float]] = {"scaled_brier": float}
        found = {
            name: figure.interval(clusters, scales.get(name, within_unit))
            for name, figure in self.comparable.items()
        }
        if self.has_risks:
            level = calibration.observed_over_expected(sample, risk)
            intercept = calibration.calibration_intercept(sample, risk)
            found |= {
                "observed_risk": sample.incidence().proportion(clusters, len(sample)),
                "mean_risk": sample.mean(risk).interval(clusters, within_unit),
                "oe_ratio": level.interval(clusters, np.exp),
                "calibration_intercept": intercept.interval(clusters),
                "calibration_slope": calibration.calibration_slope(sample, risk).interval(clusters),
                **CalibrationCurve(sample, risk).distances(),
                "ece": expected_calibration_error(sample, risk),
            }
        return existing(found)

    def minus(self, other: "Performance") -> Estimates:
        """Differences on the same rows, with the continuous NRI and the IDI."""
        ours, theirs = self.comparable, other.comparable
        found = {name: ours[name] - theirs[name] for name in ours if name in theirs}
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
        return existing({name: gap.contrast(self.sample.clusters) for name, gap in found.items()})

    def _by_outcome(self, values: Floats) -> tuple[Linearised, Linearised]:
        sample = self.sample
        cases, others = sample.weight * sample.event, sample.weight * ~sample.event
        return (
            sample.adjusted(ratio(cases * values, cases)),
            sample.adjusted(ratio(others * values, others)),
        )
