"""What the evidence shows about calibration: overall, along the risks, and in each group."""

from typing import Literal, NamedTuple

import numpy as np

from riskops.evidence.curves import Plots
from riskops.evidence.evidence import Evidence
from riskops.stats.estimate import Estimate, simultaneous_z

Tone = Literal["good", "unsure", "bad", "plain"]

_LOW, _HIGH = 0.8, 1.25
"""The range within which a ratio that should be 1 is called close."""


class Judgement(NamedTuple):
    text: str
    tone: Tone
    is_uneven: bool = False
    """Whether risks that are right overall are wrong in some group."""


def judge_calibration(evidence: Evidence, plots: Plots | None) -> Judgement:
    """Only a fault in the whole cohort is `bad`; one in some groups withholds `good`."""
    metrics = evidence.model
    level, slope = metrics.get("oe_ratio"), metrics.get("calibration_slope")
    if level is None:
        return Judgement("It could not be estimated.", "unsure")
    rates = _rates(metrics["mean_risk"].estimate, metrics["observed_risk"].estimate)
    if _is_off(level, 1):
        return Judgement(
            f"Risk is {'under' if level.estimate > 1 else 'over'}estimated: {rates}.", "bad"
        )
    if (
        slope
        and _is_outside(slope.estimate)
        and abs(slope.estimate - 1) > simultaneous_z(1) * slope.error()
    ):
        fault = "too extreme" if slope.estimate < 1 else "too close to the average"
        return Judgement(f"Risks are {fault}: the slope is {slope.estimate:.2f}.", "bad")
    if worst := _worst_decile(plots):
        return Judgement(f"Overall, {rates}; but in one band of risk, {worst}.", "bad")
    for kind, off in miscalibrated(evidence).items():
        if off:
            groups = groupings(evidence)[kind]
            ratios = [groups[name].model["oe_ratio"].estimate for name in off]
            name = off[int(np.abs(np.log(ratios)).argmax())]
            ratio = groups[name].model["oe_ratio"].estimate
            text = f"Overall, {rates}; but not in every {kind}: O/E is {ratio:.2f} for {name}."
            return Judgement(text, "unsure", is_uneven=True)
    if slope and all((r.lower or 0) > _LOW and (r.upper or np.inf) < _HIGH for r in (level, slope)):
        return Judgement(f"Risks are well calibrated: {rates}.", "good")
    return Judgement(f"Overall, {rates}; the data cannot rule out miscalibration.", "unsure")


def groupings(evidence: Evidence) -> dict[str, dict[str, Evidence]]:
    """Each way in which the rows were divided, with its groups by name."""
    return {
        "subgroup": {
            f"{name} = {level}": group
            for name, levels in evidence.subgroups.items()
            for level, group in levels.items()
        },
        "site": evidence.sites.levels if evidence.sites else {},
        "period": evidence.periods.levels if evidence.periods else {},
        "horizon": evidence.horizons,
    }


def miscalibrated(evidence: Evidence) -> dict[str, list[str]]:
    """The groups of each kind whose O/E is off by more than chance, given how many there are."""
    ratios = {
        kind: {name: g.model["oe_ratio"] for name, g in groups.items() if "oe_ratio" in g.model}
        for kind, groups in groupings(evidence).items()
    }
    count = sum(map(len, ratios.values()))
    return {
        kind: [n for n, r in each.items() if _is_off(r, count)] for kind, each in ratios.items()
    }


def _is_off(ratio: Estimate, among: int) -> bool:
    is_shown = abs(np.log(ratio.estimate)) > simultaneous_z(among) * ratio.error(np.log)
    return bool(is_shown and _is_outside(ratio.estimate))


def _is_outside(ratio: float) -> bool:
    return not _LOW <= ratio <= _HIGH


def _worst_decile(plots: Plots | None) -> str | None:
    deciles = plots.model.deciles if plots else None
    if not (deciles and deciles.band):
        return None
    predicted, observed, (lower, upper) = deciles.x, deciles.y, deciles.band
    ratio = observed / predicted.clip(1e-12)
    is_off = ((predicted < lower) | (predicted > upper)) & ((ratio < _LOW) | (ratio > _HIGH))
    worst = int((np.abs(observed - predicted) * is_off).argmax())
    return _rates(predicted[worst], observed[worst]) if is_off.any() else None


def _rates(predicted: float, observed: float) -> str:
    return f"{predicted:.1%} predicted, {observed:.1%} observed"
