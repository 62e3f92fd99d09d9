"""What a check found, and what to do about it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from riskops.core.masking import SMALLEST_COUNT, is_small

CheckState = Literal["alert", "unsure", "ok", "too little data"]
"""`unsure` is near or past the limit but not significant: it neither opens nor resolves."""

_FEED = "Check the feed"
_RECALIBRATE = "`riskops recalibrate {version} {data}`"
_VOID_FIRST = "Void any predictions from a faulty feed first, or a recalibration learns the fault."
ADVICE = {
    "missing": f"{_FEED}: an interface may have stopped or started, or a code may have changed.",
    "range": f"{_FEED} for a new unit, device or placeholder value.",
    "unseen": f"{_FEED} for new or renamed codes. Map them back, or run "
    "`riskops retrain {name}`.",
    "frozen": f"{_FEED}: it may be sending a default or a stale value.",
    "unit": f"{_FEED} for a change of unit. Do not rely on the risks until it is converted.",
    "drift": f"{_FEED}. If the change is real, watch calibration, and run "
    "`riskops retrain {name}` if that slips.",
    "flagged": "Look at which variables drifted, and tell the team that acts on the flag.",
    "volume": "Check that every caller is sending each patient, and only once.",
    "silence": "Check the endpoints and the systems that call them.",
    "cohort": f"{_FEED} of the cohort's criteria: a missing value puts a patient outside. Those "
    "patients are not monitored.",
    "overdue": "Calibration is not being watched. Check the feed of outcomes, and that it sends "
    "`none` for patients without an event.",
    "source": "No outcome is taken from the source until it can be read.",
    "calibration": f"{_FEED} of outcomes, and any other alerts. If they are sound, run "
    f"{_RECALIBRATE}; if this began with a new version, run `riskops rollback {{name}}`. "
    f"{_VOID_FIRST}",
    "slope": f"Run {_RECALIBRATE}; if AUROC has fallen too, run `riskops retrain {{name}}`. "
    f"{_VOID_FIRST}",
}
_IF_TREATED = (
    f"{_FEED} of outcomes, and any other alerts. Some patients are treated because of the flag, so "
    "their outcomes cannot recalibrate the model: review it with the team that acts on the flag."
)
CONSEQUENCES = ("risk", "flag")
"""The topics that move because a variable has."""
_FAMILIES = {
    "calibration": ("calibration", "slope"),
    "traffic": ("silence", "volume"),
    "outcomes": ("source", "overdue"),
}


def fault_family(topic: str) -> str:
    """Alerts of one family can be signs of one fault."""
    return next((name for name, topics in _FAMILIES.items() if topic in topics), "inputs")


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
    ratio: float = 1.0
    """Observed over expected events, or the calibration slope."""
    any_treated: bool = False

    def message(self, version: str, data: str | None = None) -> str:
        """With advice for `name/3`. `data` names the rows that were checked, if not the log's."""
        parts = [self.text]
        if self.effect is not None and abs(self.effect) >= 0.005:
            verb = "raises" if self.effect > 0 else "lowers"
            parts.append(f"That {verb} the model's score by about {abs(self.effect):.2f} SD.")
        if self.since:
            clock = " UTC" * (fault_family(self.topic) == "traffic")
            parts.append(f"Seen since {self.since:%Y-%m-%d %H:%M}{clock}.")
        data = data or (f"--since {self.since:%Y-%m-%d}" if self.since else "")
        advice = _IF_TREATED if self.any_treated else ADVICE[self.kind]
        name = version.partition("/")[0]
        return " ".join([*parts, advice.format(name=name, version=version, data=data)])


def show_share(share: float, rows: float) -> str:
    """A share from which no small count can be worked out."""
    if is_small(round(share * rows)):
        return f"under {min(SMALLEST_COUNT / rows, 1):.1%}"
    if is_small(round((1 - share) * rows)):
        return f"over {1 - SMALLEST_COUNT / rows:.1%}"
    return f"{share:.1%}"
