"""The four rules for rows that were observed for less than the window."""

from dataclasses import replace

import numpy as np

from riskops.cohort.attrition import Attrition, Exclusion
from riskops.core.arrays import Bools
from riskops.core.findings import Finding, FindingCode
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


def apply_follow_up_rule(
    outcomes: Outcomes,
    rule: IncompleteFollowUp,
    ended_early: Bools,
    attrition: Attrition,
    findings: list[Finding],
) -> Outcomes:
    """`ended_early` marks rows, cases among them, whose observation stopped inside the window."""
    censored = outcomes.censored
    if rule in _BIAS and (incomplete := int((censored & attrition.kept).sum())):
        message = f"{_BIAS[rule]} This bears on {show_count(incomplete)} rows."
        findings.append(Finding.of(FindingCode.INCOMPLETE_FOLLOW_UP, message, incomplete))
    if rule == "exclude":
        attrition.remove(Exclusion.FOLLOW_UP_INCOMPLETE, censored | (ended_early & outcomes.event))
    elif rule == "exclude_non_cases":
        attrition.remove(Exclusion.NON_CASE_INCOMPLETE, censored)
    elif rule == "negative":
        return replace(outcomes, time=np.where(censored, outcomes.window, outcomes.time))
    return outcomes
