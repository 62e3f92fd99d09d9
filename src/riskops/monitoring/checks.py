"""The checks. An alert needs both statistical evidence and a size that matters."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from riskops.core.arrays import Floats, Ints
from riskops.evidence.profile import Histogram, Profile
from riskops.stats.calibration import log_oe_ratio
from riskops.stats.estimate import ratio
from riskops.stats.outcomes import Outcomes

FALSE_ALARMS = 0.005
LEAST_ROWS = 100
_LEAST_MISSING = 0.05
_LEAST_MISCALIBRATION = 1.2


@dataclass(frozen=True)
class Finding:
    """One check's result. `size` is on a scale where `limit` is the least that matters."""

    kind: str
    variable: str
    size: float
    limit: float
    z: float
    tests: int
    message: str

    def is_alert(self, all_tests: int) -> bool:
        return self.size >= self.limit and self.z >= -ndtri(FALSE_ALARMS / all_tests / 2)


def check_variable(
    reference: Histogram, values: Floats, patients: Ints, profile: Profile, least_shift: float
) -> Iterator[Finding]:
    name, present = reference.name, ~np.isnan(values)
    gap, z = _shift(
        ~present * 1.0, reference.missing, _spread(reference.missing), patients, profile
    )
    message = f"`{name}` is {1 - present.mean():.0%} missing, "
    message += f"against {reference.missing:.0%} in development."
    yield Finding("missing", name, abs(gap), _LEAST_MISSING, z, 1, message)
    shares, bins = np.array(reference.shares), reference.bins(values)
    if present.sum() < LEAST_ROWS or not shares.any():
        return
    if reference.categorical:
        level = int(np.abs(np.bincount(bins, minlength=len(shares)) / len(bins) - shares).argmax())
        scores, tests = np.arange(len(shares)) == level, len(shares)
    else:
        scores, tests = np.cumsum(shares) - shares / 2, 1
    mean = float(shares @ scores)
    spread = max(float(np.sqrt(shares @ (scores - mean) ** 2)), 0.1)
    gap, z = _shift(scores[bins] * 1.0, mean, spread, patients[present], profile)
    message = (
        f"`{name}` has shifted by {abs(gap) / spread:.2f} standard deviations since development."
    )
    yield Finding("drift", name, abs(gap) / spread, least_shift, z, tests, message)


def check_calibration(outcomes: Outcomes, risk: Floats, patients: Ints) -> Iterator[Finding]:
    if outcomes.event.any():
        log_ratio = log_oe_ratio(outcomes.event, risk, outcomes.weights())
        size = abs(log_ratio.value)
        message = f"There were {np.exp(log_ratio.value):.2f} times as many events as predicted."
        limit = float(np.log(_LEAST_MISCALIBRATION))
        yield Finding(
            "calibration", "risk", size, limit, size / log_ratio.error(patients), 1, message
        )


def _spread(share: float) -> float:
    return float(np.sqrt(share * (1 - share)))


def _shift(
    scores: Floats, mean: float, spread: float, patients: Ints, profile: Profile
) -> tuple[float, float]:
    """The change in a mean score, and its z value allowing for both samples' returning patients."""
    current = ratio(scores, np.ones(len(scores)))
    variance = (
        max(current.error(patients) ** 2, spread**2 / len(scores)) + spread**2 / profile.patients
    )
    return current.value - mean, abs(current.value - mean) / max(float(np.sqrt(variance)), 1e-12)
