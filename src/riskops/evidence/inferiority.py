"""Findings that a version ranks patients clearly worse than what is already in use."""

from riskops.core.findings import Finding, FindingCode
from riskops.evidence.evidence import Evidence
from riskops.evidence.labels import show_estimate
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


def worse_than_champion(difference: Estimate | None, name: str | None = None) -> list[Finding]:
    other = f"champion, {name}" if name else "champion"
    return _if_below(difference, -_CHAMPION_MARGIN, FindingCode.WORSE_THAN_CHAMPION, other)


def _if_below(
    difference: Estimate | None, limit: float, code: FindingCode, other: str
) -> list[Finding]:
    if not difference or difference.upper is None or difference.upper >= limit:
        return []
    message = (
        f"It ranks patients worse than the {other}: the difference in AUROC is "
        f"{show_estimate(difference)}. If it has another merit, such as fewer inputs, give that "
        f"under `accept: {{{code}: REASON}}`."
    )
    return [Finding.blocking(code, message)]
