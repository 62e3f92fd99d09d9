"""The results of every check of one window, and the metrics that go beside them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Self

from riskops.core.masking import masked
from riskops.evidence.evidence import Evidence
from riskops.monitoring.check_result import CheckResult
from riskops.monitoring.outcomes import OutcomeProgress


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
        return whole

    @property
    def alarms(self) -> list[CheckResult]:
        """Those of the whole model first; then the variables, by their effect on the risk."""
        found = (each for each in self.checks if each.state == "alert")
        return sorted(found, key=lambda f: (f.effect is not None, -abs(f.effect or 0), -f.size))

    @property
    def gauges(self) -> dict[str, float]:
        """The headline metrics. One that is masked or unknown is left out."""
        model = self.evidence.model if self.evidence else {}
        sizes = [c.size for c in self.checks if c.rows and c.state != "too little data"]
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
