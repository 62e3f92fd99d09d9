"""Findings that a version ranks patients clearly worse than what is already in use."""

from riskops.core.findings import Finding, FindingCode
from riskops.evidence.evidence import Evidence
from riskops.evidence.labels import show_estimate
from riskops.spec import Spec
from riskops.stats.estimate import Estimate

_CHAMPION_MARGIN = 0.02
"""The folds' models learn from fewer rows than the champion did."""


def worse_than_baseline(evidence: Evidence) -> list[Finding]:
    return [
        finding
        for name, pair in evidence.baselines.items()
        for finding in _if_below(
            pair.difference.get("auroc"), 0, FindingCode.WORSE_THAN_BASELINE, f"baseline, {name}"
        )
    ]


def worse_than_champion(
    difference: Estimate | None, spec: Spec, champion: Spec, name: str | None = None
) -> list[Finding]:
    other, own, doubt = f"champion, {name}" if name else "champion", spec.validation, ""
    if own.folds_by and not own.holdout and own.folds_by != champion.validation.folds_by:
        doubt = (
            f" Its folds are by `{own.folds_by}` and the champion's are not, which alone can make "
            "it look worse: `riskops compare` on new data tests both alike."
        )
    return _if_below(difference, -_CHAMPION_MARGIN, FindingCode.WORSE_THAN_CHAMPION, other, doubt)


def _if_below(
    difference: Estimate | None, limit: float, code: FindingCode, other: str, doubt: str = ""
) -> list[Finding]:
    if not difference or difference.upper is None or difference.upper >= limit:
        return []
    message = (
        f"It ranks patients worse than the {other}: the difference in AUROC is "
        f"{show_estimate(difference)}.{doubt} If it has another merit, such as fewer inputs, give "
        f"that under `accept: {{{code}: REASON}}`."
    )
    return [Finding.blocking(code, message)]
