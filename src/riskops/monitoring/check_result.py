"""What a check found, and what to do about it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from riskops.core.masking import SMALLEST_COUNT, is_small

CheckState = Literal["alert", "unsure", "ok", "too little data"]
"""`unsure` is near or past the limit but not significant: it neither opens nor resolves."""

_FEED = "Check the feed"
ADVICE = {
    "missing": f"{_FEED}: an interface may have stopped or started, or a code may have changed.",
    "range": f"{_FEED} for a new unit, device or placeholder value.",
    "unseen": f"{_FEED} for new or renamed codes. Map them back, or retrain.",
    "frozen": f"{_FEED}: it may be sending a default or a stale value.",
    "unit": f"{_FEED} for a change of unit. Do not rely on the risks until it is converted.",
    "drift": f"{_FEED}. If the change is real, watch calibration, and retrain if that slips.",
    "flagged": "Look at which variables drifted, and tell the team that acts on the flag.",
    "volume": "Check that every caller is sending each patient, and only once.",
    "silence": "Check the endpoints and the systems that call them.",
    "calibration": f"{_FEED} of outcomes. If it is sound, run `riskops recalibrate`; if this "
    "began with a new version, run `riskops rollback`.",
    "slope": "Recalibrate; if AUROC has fallen too, retrain, or roll back a new version.",
}


@dataclass(frozen=True)
class CheckResult:
    topic: str
    """With `variable`, what one alert is about, even if its `kind` changes."""
    kind: str
    variable: str
    state: CheckState
    text: str = ""
    size: float = 0.0
    """The effect size, as a multiple of the minimum for an alert."""
    rows: int = 0
    """For a check of one window, the rows that it saw."""
    since: datetime | None = None
    effect: float | None = None
    """How far it moves the mean of the model's score, in standard deviations of that score."""
    is_subgroup: bool = False
    """Whether `variable` names a subgroup of patients."""

    @property
    def message(self) -> str:
        parts = [self.text]
        if self.effect is not None and abs(self.effect) >= 0.005:
            verb = "raises" if self.effect > 0 else "lowers"
            parts.append(f"That {verb} the model's score by about {abs(self.effect):.2f} SD.")
        if self.since:
            parts.append(f"Seen since {self.since:%Y-%m-%d %H:%M} UTC.")
        return " ".join([*parts, ADVICE[self.kind]])


def show_share(share: float, rows: float) -> str:
    """A share from which no small count can be worked out."""
    if is_small(round(share * rows)):
        return f"under {min(SMALLEST_COUNT / rows, 1):.1%}"
    if is_small(round((1 - share) * rows)):
        return f"over {1 - SMALLEST_COUNT / rows:.1%}"
    return f"{share:.1%}"
