"""The report's summary. Each sentence is decided by an interval, not by an estimate."""

from collections.abc import Iterator
from dataclasses import dataclass

from riskops.evidence.evidence import Evidence
from riskops.report.calibration_verdict import Tone, groupings, judge_calibration, miscalibrated
from riskops.report.contents import ReportContents
from riskops.stats.estimate import Estimate, simultaneous_z

_MAX_RULED_OUT = 0.1
"""The share of events past which a rule-out is shown as unsafe."""


@dataclass(frozen=True)
class Sentence:
    topic: str
    text: str
    tone: Tone = "plain"


def banner(contents: ReportContents) -> Sentence:
    """The headline, which is green only if no fault of calibration is shown."""
    ranking, evidence = headline(contents.evidence), contents.evidence
    own = judge_calibration(evidence, contents.plots)
    if own.tone == "bad":
        return Sentence("", f"{ranking.text} Its risks are miscalibrated.", "bad")
    elsewhere = (judge_calibration(evidence.external[n], p) for n, (_, p) in contents.sites.items())
    if own.is_uneven or any(site.tone == "bad" or site.is_uneven for site in elsewhere):
        tone: Tone = "bad" if ranking.tone == "bad" else "unsure"
        return Sentence("", f"{ranking.text} Its risks are off for some patients.", tone)
    return ranking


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
    yield Sentence("Calibration", *judge_calibration(evidence, contents.plots)[:2])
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
            level = judge_calibration(site, contents.sites[name][1])
            text = f"AUROC is {site.model['auroc'].estimate:.2f}. {level.text}"
            tone = "bad" if headline(site).tone == "bad" else level.tone
            yield Sentence(f"Site “{name}”", text, tone)


def _side(metric: Estimate, value: float) -> int:
    """1 if the whole interval lies above the value, -1 if below, and otherwise 0."""
    assert metric.lower is not None and metric.upper is not None
    return (metric.lower > value) - (metric.upper < value)


def _discrimination(evidence: Evidence) -> Sentence:
    text = (
        "It ranks a patient with the outcome above one without "
        f"{evidence.model['auroc'].estimate:.0%} of the time."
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
    if evidence.champion and (gap := evidence.champion.difference.get("auroc")):
        how = {1: "better", 0: "not clearly different", -1: "worse"}[_side(gap, 0)]
        text += f" Against the champion it is {how} ({gap.estimate:+.3f})."
    return Sentence("Discrimination", text, headline(evidence).tone)


def _subgroups(evidence: Evidence) -> Sentence:
    groups = groupings(evidence)["subgroup"]
    estimable = {name: group for name, group in groups.items() if "auroc" in group.model}
    if not estimable:
        return Sentence("Subgroups", "Every subgroup is too small to evaluate.", "unsure")
    aurocs = {name: group.model["auroc"].estimate for name, group in estimable.items()}
    weakest = min(aurocs, key=aurocs.__getitem__)
    text = f"AUROC runs from {aurocs[weakest]:.2f} ({weakest}) to {max(aurocs.values()):.2f}."
    if len(aurocs) == 1:
        text = f"AUROC is {aurocs[weakest]:.2f} ({weakest})."
    gaps = {n: g.difference["auroc"] for n, g in estimable.items() if "auroc" in g.difference}
    limit = simultaneous_z(len(gaps))
    below_baseline = [name for name, gap in gaps.items() if gap.estimate < -limit * gap.error()]
    off = miscalibrated(evidence)["subgroup"]
    for fault, names in (
        ("The baseline is better", below_baseline),
        ("Risks are miscalibrated", off),
    ):
        if names:
            text += f" {fault} for {'; '.join(names[:3])}{' and others' * (len(names) > 3)}."
    if small := len(groups) - len(estimable):
        text += f" Too small to evaluate: {small} of {len(groups)} subgroups."
    return Sentence("Subgroups", text, "bad" if below_baseline or off else "plain")


def _percent(share: float) -> str:
    return f"{share:.0%}" if 0.05 <= share <= 0.95 else f"{share:.1%}"
