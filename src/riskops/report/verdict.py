"""The report's summary. Each sentence is decided by an interval, not by an estimate."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from riskops.evidence.evidence import Estimates, Evidence
from riskops.report.contents import ReportContents
from riskops.stats.estimate import Estimate

Tone = Literal["good", "unsure", "bad", "plain"]

_ACCEPTABLE_RATIO = (0.8, 1.25)
"""The range within which a ratio that should be 1 is called close."""
_MAX_RULED_OUT = 0.1
"""The share of events past which a rule-out is shown as unsafe."""


@dataclass(frozen=True)
class Sentence:
    topic: str
    text: str
    tone: Tone = "plain"


def headline(evidence: Evidence) -> Sentence:
    auroc, difference = evidence.model.get("auroc"), evidence.difference.get("auroc")
    if auroc is None:
        return Sentence("", "There are too few events to evaluate the model.", "bad")
    if _side(auroc, 0.5) <= 0:
        return Sentence("", "The model is not shown to rank patients better than chance.", "bad")
    if difference is None:
        why = "the baseline applies to too few" if evidence.baselines else "no baseline was given"
        return Sentence("", f"The model ranks patients better than chance; {why}.", "unsure")
    if _side(difference, 0) > 0:
        return Sentence("", "The model ranks patients better than the baseline.", "good")
    if _side(difference, 0) < 0:
        return Sentence("", "The model ranks patients worse than the baseline.", "bad")
    return Sentence("", "The model is not shown to rank better than the baseline.", "unsure")


def conclusions(contents: ReportContents) -> Iterator[Sentence]:
    evidence = contents.evidence
    if "auroc" not in evidence.model:
        return
    yield _discrimination(evidence)
    for name, pair in list(evidence.baselines.items())[1:]:
        if (difference := pair.difference.get("auroc")) and _side(difference, 0) < 0:
            yield Sentence("Another baseline", f"Where it applies, {name} ranks better.", "bad")
    yield _calibration(evidence.model)
    for name, metrics in evidence.thresholds.items():
        if {"share_flagged", "sensitivity"} <= metrics.keys():
            share, sensitivity = (metrics[key].estimate for key in ("share_flagged", "sensitivity"))
            cutoff = contents.cutoffs[name]
            text = (
                f"Under a risk of {cutoff.risk:.1%} it rules out {_percent(share)} of patients, "
                f"and with them {1 - sensitivity:.1%} of the events."
                if cutoff.below
                else f"From a risk of {cutoff.risk:.1%} it flags {_percent(share)} of patients, "
                f"and catches {_percent(sensitivity)} of the events."
            )
            is_unsafe = cutoff.below and 1 - sensitivity > _MAX_RULED_OUT
            yield Sentence(f"Threshold “{name}”", text, "bad" if is_unsafe else "plain")
    if evidence.subgroups:
        yield _subgroups(evidence)
    for name, site in evidence.external.items():
        if "auroc" in site.model:
            level = _calibration(site.model)
            text = f"AUROC is {site.model['auroc'].estimate:.2f}. {level.text}"
            tone = "bad" if headline(site).tone == "bad" else level.tone
            yield Sentence(f"Site “{name}”", text, tone)


def _side(metric: Estimate, value: float) -> int:
    """1 if the whole interval lies above the value, -1 if below, and otherwise 0."""
    assert metric.lower is not None and metric.upper is not None
    return (metric.lower > value) - (metric.upper < value)


def _discrimination(evidence: Evidence) -> Sentence:
    text = (
        "Of two patients, one with the outcome and one without, it gives the first the higher "
        f"risk {evidence.model['auroc'].estimate:.0%} of the time."
    )
    first = next(iter(evidence.baselines.values()), None)
    if first and "auroc" in first.baseline:
        model_auroc, baseline_auroc = (
            first.model["auroc"].estimate,
            first.baseline["auroc"].estimate,
        )
        text += (
            f" Where the baseline applies, it is {model_auroc:.0%} against {baseline_auroc:.0%}."
            if first.elsewhere
            else f" The baseline does so {baseline_auroc:.0%} of the time."
        )
    return Sentence("Discrimination", text, headline(evidence).tone)


def _is_miscalibrated(ratio: Estimate | None) -> bool:
    return bool(
        ratio
        and _side(ratio, 1)
        and not _ACCEPTABLE_RATIO[0] <= ratio.estimate <= _ACCEPTABLE_RATIO[1]
    )


def _calibration(metrics: Estimates) -> Sentence:
    level, slope = metrics.get("oe_ratio"), metrics.get("calibration_slope")
    if level is None or slope is None:
        return Sentence("Calibration", "It could not be estimated.", "unsure")
    rates = (
        f"{metrics['mean_risk'].estimate:.1%} predicted, "
        f"{metrics['observed_risk'].estimate:.1%} observed"
    )
    if _is_miscalibrated(level):
        return Sentence(
            "Calibration",
            f"Risk is {'under' if level.estimate > 1 else 'over'}estimated: {rates}.",
            "bad",
        )
    if _is_miscalibrated(slope):
        fault = "too extreme" if slope.estimate < 1 else "too close to the average"
        return Sentence(
            "Calibration", f"Risks are {fault}: the slope is {slope.estimate:.2f}.", "bad"
        )
    if all(
        _side(r, _ACCEPTABLE_RATIO[0]) > 0 > _side(r, _ACCEPTABLE_RATIO[1]) for r in (level, slope)
    ):
        return Sentence("Calibration", f"Risks are well calibrated: {rates}.", "good")
    return Sentence(
        "Calibration", f"Overall, {rates}; the data cannot rule out miscalibration.", "unsure"
    )


def _subgroups(evidence: Evidence) -> Sentence:
    groups = {
        f"{name} = {level}": group
        for name, levels in evidence.subgroups.items()
        for level, group in levels.items()
    }
    estimable = {name: group for name, group in groups.items() if "auroc" in group.model}
    if not estimable:
        return Sentence("Subgroups", "Every subgroup is too small to evaluate.", "unsure")
    aurocs = {name: group.model["auroc"].estimate for name, group in estimable.items()}
    weakest = min(aurocs, key=aurocs.__getitem__)
    text = f"AUROC runs from {aurocs[weakest]:.2f} ({weakest}) to {max(aurocs.values()):.2f}."
    if len(aurocs) == 1:
        text = f"AUROC is {aurocs[weakest]:.2f} ({weakest})."
    below_baseline = [
        n for n, g in estimable.items() if g.difference and _side(g.difference["auroc"], 0) < 0
    ]
    miscalibrated = [
        name for name, group in estimable.items() if _is_miscalibrated(group.model.get("oe_ratio"))
    ]
    for fault, names in (
        ("The baseline is better", below_baseline),
        ("Risks are miscalibrated", miscalibrated),
    ):
        if names:
            text += f" {fault} for {'; '.join(names[:3])}{' and others' * (len(names) > 3)}."
    if small := len(groups) - len(estimable):
        text += f" Too small to evaluate: {small} of {len(groups)} subgroups."
    return Sentence("Subgroups", text, "bad" if below_baseline or miscalibrated else "plain")


def _percent(share: float) -> str:
    return f"{share:.0%}" if 0.05 <= share <= 0.95 else f"{share:.1%}"
