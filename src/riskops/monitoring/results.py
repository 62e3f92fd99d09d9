"""The results of every check of one window, and the metrics that go beside them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Self

from riskops.core.masking import masked
from riskops.evidence.evidence import Evidence
from riskops.monitoring.check_result import CONSEQUENCES, CheckResult, fault_family
from riskops.monitoring.feeds import FeedState
from riskops.monitoring.outcomes import OutcomeProgress
from riskops.monitoring.periods import CalibrationPeriod


@dataclass
class WindowResults:
    rows: int = 0
    is_checked: bool = False
    """Whether there were enough recent rows to check."""
    mean_risk: float | None = None
    checks: list[CheckResult] = field(default_factory=list)
    expected: dict[str, float] = field(default_factory=dict)
    """The performance that the recent risks imply, if they are calibrated."""
    progress: OutcomeProgress = field(default_factory=OutcomeProgress)
    evidence: Evidence | None = None
    latest: Evidence | None = None
    """On the last few weeks of those rows."""
    periods: list[CalibrationPeriod] = field(default_factory=list)
    min_factor: float | None = None
    """The smallest ratio between observed and expected events that can raise an alert."""
    feeds: FeedState | None = None
    notes: list[str] = field(default_factory=list)

    @classmethod
    def merged(cls, parts: Iterable[Self]) -> Self:
        """Lists are joined in order. Each other field is set by one part at most."""
        whole, unset = cls(), cls()
        for part in parts:
            for name in (each.name for each in fields(cls)):
                if isinstance(value := getattr(part, name), list):
                    getattr(whole, name).extend(value)
                elif value != getattr(unset, name):
                    setattr(whole, name, value)
        # Two metrics may check one thing. The first alarm about it stands.
        kept: dict[tuple[str, str], CheckResult] = {}
        for check in sorted(whole.checks, key=lambda each: each.state != "alert"):
            kept.setdefault((check.topic, check.variable), check)
        whole.checks = list(kept.values())
        return whole

    @property
    def alarms(self) -> list[CheckResult]:
        """Those of the whole model first; then the variables, by effect; then what they moved."""

        def rank(check: CheckResult) -> tuple[float, ...]:
            is_input = fault_family(check.topic) == "inputs" and check.topic != "cohort"
            follows = check.topic in (*CONSEQUENCES, "slope", "volume", "overdue")
            return is_input, check.is_subgroup, follows, -abs(check.effect or 0), -check.size

        return sorted((each for each in self.checks if each.state == "alert"), key=rank)

    @property
    def limits(self) -> dict[str, float]:
        """What the trend of observed over expected events is drawn between."""
        if not (self.latest and self.min_factor and "oe_ratio" in self.latest.model):
            return {}
        return {"oe_upper_limit": self.min_factor, "oe_lower_limit": 1 / self.min_factor}

    @property
    def gauges(self) -> dict[str, float]:
        """The headline metrics. One that is masked or unknown is left out."""
        model = self.latest.model if self.latest else {}
        sizes = [
            c.size
            for c in self.checks
            if c.rows and c.state != "too little data" and c.topic != "cohort"
        ]
        names = ("oe_ratio", "calibration_slope", "auroc")
        metrics: dict[str, float | None] = {
            "rows": masked(self.rows),
            "enough_data": self.is_checked,
            "mean_risk": self.mean_risk,
            "largest_drift": max(sizes, default=None),
            "outcomes_waiting": self.progress.waiting,
            "outcomes_overdue": self.progress.overdue,
            **{name: model[name].estimate for name in names if name in model},
        }
        return {name: float(value) for name, value in metrics.items() if value is not None}
