"""The findings in plain words. Each sentence is decided by an interval, not by an estimate."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from riskops.evidence.evidence import Estimates, Evidence
from riskops.report.contents import ReportContents
from riskops.stats.estimate import Estimate

Tone = Literal["good", "unsure", "bad", "plain"]

_CLOSE = (0.8, 1.25)
"""The range within which a ratio that should be 1 is called close."""
_MAX_RULED_OUT = 0.1
"""The share of events past which a rule-out is shown as a fault."""


@dataclass(frozen=True)
class Sentence:
    topic: str
    text: str
    tone: Tone = "plain"


def headline(evidence: Evidence) -> Sentence:
    area, gap = evidence.model.get("auroc"), evidence.difference.get("auroc")
    if area is None:
        return Sentence("", "There are too few events to judge the model.", "bad")
    if _side(area, 0.5) <= 0:
        return Sentence("", "The model is not shown to rank patients better than chance.", "bad")
    if gap is None:
        why = "the baseline applies to too few" if evidence.baselines else "no baseline was given"
        return Sentence("", f"The model ranks patients better than chance; {why}.", "unsure")
    if _side(gap, 0) > 0:
        return Sentence("", "The model ranks patients better than the baseline.", "good")
    if _side(gap, 0) < 0:
        return Sentence("", "The model ranks patients worse than the baseline.", "bad")
    return Sentence("", "The model is not shown to rank better than the baseline.", "unsure")


def conclusions(contents: ReportContents) -> Iterator[Sentence]:
    evidence = contents.evidence
    if "auroc" not in evidence.model:
        return
    yield _ranking(evidence)
    for name, pair in list(evidence.baselines.items())[1:]:
        if (gap := pair.difference.get("auroc")) and _side(gap, 0) < 0:
            yield Sentence("Another baseline", f"Where it applies, {name} ranks better.", "bad")
    yield _calibration(evidence.model)
    for name, figures in evidence.thresholds.items():
        if {"share_flagged", "sensitivity"} <= figures.keys():
            share, caught = (figures[key].estimate for key in ("share_flagged", "sensitivity"))
            cutoff = contents.cutoffs[name]
            text = (
                f"Under a risk of {cutoff.risk:.1%} it rules out {_percent(share)} of patients, "
                f"and with them {1 - caught:.1%} of the events."
                if cutoff.below
                else f"From a risk of {cutoff.risk:.1%} it flags {_percent(share)} of patients, "
                f"and catches {_percent(caught)} of the events."
            )
            is_unsafe = cutoff.below and 1 - caught > _MAX_RULED_OUT
            yield Sentence(f"Threshold “{name}”", text, "bad" if is_unsafe else "plain")
    if evidence.subgroups:
        yield _subgroups(evidence)
    for name, site in evidence.external.items():
        if "auroc" in site.model:
            level = _calibration(site.model)
            text = f"AUROC is {site.model['auroc'].estimate:.2f}. {level.text}"
            tone = "bad" if headline(site).tone == "bad" else level.tone
            yield Sentence(f"Site “{name}”", text, tone)


def _side(figure: Estimate, value: float) -> int:
    """1 if the whole interval lies above the value, -1 if below, and otherwise 0."""
    assert figure.lower is not None and figure.upper is not None
    return (figure.lower > value) - (figure.upper < value)


def _ranking(evidence: Evidence) -> Sentence:
    text = (
        "Of two patients, one with the outcome and one without, it gives the first the higher "
        f"risk {evidence.model['auroc'].estimate:.0%} of the time."
    )
    first = next(iter(evidence.baselines.values()), None)
    if first and "auroc" in first.baseline:
        ours, theirs = first.model["auroc"].estimate, first.baseline["auroc"].estimate
        text += (
            f" Where the baseline applies, it is {ours:.0%} against {theirs:.0%}."
            if first.elsewhere
            else f" The baseline does so {theirs:.0%} of the time."
        )
    return Sentence("Ranking", text, headline(evidence).tone)


def _is_off(ratio: Estimate | None) -> bool:
    return bool(ratio and _side(ratio, 1) and not _CLOSE[0] <= ratio.estimate <= _CLOSE[1])


def _calibration(figures: Estimates) -> Sentence:
    level, slope = figures.get("oe_ratio"), figures.get("calibration_slope")
    if level is None or slope is None:
        return Sentence("Calibration", "It could not be estimated.", "unsure")
    rates = (
        f"{figures['mean_risk'].estimate:.1%} predicted, "
        f"{figures['observed_risk'].estimate:.1%} observed"
    )
    if _is_off(level):
        return Sentence(
            "Calibration",
            f"Risks run too {'low' if level.estimate > 1 else 'high'}: {rates}.",
            "bad",
        )
    if _is_off(slope):
        fault = "too extreme" if slope.estimate < 1 else "too close to the average"
        return Sentence(
            "Calibration", f"Risks are {fault}: the slope is {slope.estimate:.2f}.", "bad"
        )
    if all(_side(r, _CLOSE[0]) > 0 > _side(r, _CLOSE[1]) for r in (level, slope)):
        return Sentence("Calibration", f"Risks are close to what happened: {rates}.", "good")
    return Sentence(
        "Calibration", f"Overall, {rates}; the data cannot rule out miscalibration.", "unsure"
    )


def _subgroups(evidence: Evidence) -> Sentence:
    groups = {
        f"{name} = {level}": group
        for name, levels in evidence.subgroups.items()
        for level, group in levels.items()
    }
    judged = {name: group for name, group in groups.items() if "auroc" in group.model}
    if not judged:
        return Sentence("For whom", "Every subgroup is too small to judge.", "unsure")
    areas = {name: group.model["auroc"].estimate for name, group in judged.items()}
    weakest = min(areas, key=areas.__getitem__)
    text = f"AUROC runs from {areas[weakest]:.2f} ({weakest}) to {max(areas.values()):.2f}."
    if len(areas) == 1:
        text = f"AUROC is {areas[weakest]:.2f} ({weakest})."
    behind = [n for n, g in judged.items() if g.difference and _side(g.difference["auroc"], 0) < 0]
    off = [name for name, group in judged.items() if _is_off(group.model.get("oe_ratio"))]
    for fault, names in (("The baseline is better", behind), ("Risks are off", off)):
        if names:
            text += f" {fault} for {'; '.join(names[:3])}{' and others' * (len(names) > 3)}."
    if small := len(groups) - len(judged):
        text += f" Too small to judge: {small} of {len(groups)} subgroups."
    return Sentence("For whom", text, "bad" if behind or off else "plain")


def _percent(share: float) -> str:
    return f"{share:.0%}" if 0.05 <= share <= 0.95 else f"{share:.1%}"
