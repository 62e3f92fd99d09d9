"""The four rules for rows that were observed for less than the window."""

from dataclasses import replace

import numpy as np

from riskops.cohort.attrition import Attrition
from riskops.core.arrays import Bools
from riskops.spec.outcome import IncompleteFollowUp
from riskops.stats.outcomes import Outcomes


def settle_follow_up(
    outcomes: Outcomes, rule: IncompleteFollowUp, ended_early: Bools, attrition: Attrition
) -> Outcomes:
    """`ended_early` marks rows, cases among them, whose observation stopped inside the window."""
    censored = outcomes.censored
    if rule == "exclude":
        attrition.remove("follow-up incomplete", censored | (ended_early & outcomes.event))
    elif rule == "exclude_non_cases":
        attrition.remove("follow-up incomplete, no outcome seen", censored)
    elif rule == "negative":
        return replace(outcomes, time=np.where(censored, outcomes.window, outcomes.time))
    return outcomes
