"""The four rules for rows that were observed for less than the window."""

from dataclasses import replace

import numpy as np

from riskops.cohort.attrition import Attrition, Exclusion
from riskops.core.arrays import Bools
from riskops.core.findings import Finding, FindingAction, FindingCode
from riskops.core.masking import show_count
from riskops.spec.outcome import IncompleteFollowUp
from riskops.stats.outcomes import Outcomes

_BIAS = {
    "exclude": "Rows observed for less than the window were left out. That is unbiased only if "
    "patients who leave early are at the same risk as those who stay.",
    "exclude_non_cases": "Rows observed for less than the window were left out unless they had "
    "the outcome, so the event rate and the risks are too high.",
    "negative": "Rows observed for less than the window count as having no outcome, so the event "
    "rate and the risks are too low if outcomes happened out of sight.",
}
_ENOUGH_ROWS, _ENOUGH_SHARE = 50, 0.02


def apply_follow_up_rule(
    outcomes: Outcomes,
    rule: IncompleteFollowUp,
    ended_early: Bools,
    attrition: Attrition,
    findings: list[Finding],
) -> Outcomes:
    """`ended_early` marks rows, cases among them, whose observation stopped inside the window."""
    censored = outcomes.censored
    findings += _short_follow_up(outcomes[attrition.kept], rule)
    touched = censored | (ended_early & outcomes.event) if rule == "exclude" else censored
    if rule in _BIAS and (incomplete := int((touched & attrition.kept).sum())):
        message = f"{_BIAS[rule]} This bears on {show_count(incomplete)} rows."
        findings.append(Finding.of(FindingCode.INCOMPLETE_FOLLOW_UP, message, incomplete))
    if rule == "exclude":
        attrition.remove(Exclusion.FOLLOW_UP_INCOMPLETE, touched)
    elif rule == "exclude_non_cases":
        attrition.remove(Exclusion.NON_CASE_INCOMPLETE, censored)
    elif rule == "negative":
        return replace(outcomes, time=np.where(censored, outcomes.window, outcomes.time))
    return outcomes


def _short_follow_up(outcomes: Outcomes, rule: IncompleteFollowUp) -> list[Finding]:
    """Weights need rows that reach the window's end. Under `negative`, some must come near it."""
    lost, reach = int(outcomes.censored.sum()), 0.5 if rule == "negative" else 1.0
    reached = int((outcomes.time >= reach * outcomes.window).sum())
    if not lost or reached >= min(_ENOUGH_ROWS, _ENOUGH_SHARE * lost):
        return []
    message = (
        "Hardly any row is followed to the end of the window, so the risk by then cannot be "
        "estimated. Check the follow-up and its unit, or shorten `outcome.window`."
    )
    action = FindingAction.NOTED if rule == "negative" else FindingAction.BLOCKING
    return [Finding.of(FindingCode.SHORT_FOLLOW_UP, message, lost, action)]
