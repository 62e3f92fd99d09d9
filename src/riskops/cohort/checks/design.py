"""Checking a built cohort as a methodologist would, whatever its source."""

from dataclasses import replace

from riskops.cohort.checks.baselines import reversed_baselines
from riskops.cohort.checks.leaks import likely_leaks
from riskops.cohort.checks.observation import (
    mostly_censored,
    open_windows,
    with_biased_rule_blocking,
)
from riskops.cohort.dataset import Dataset
from riskops.spec import Spec


def check_design(spec: Spec, dataset: Dataset) -> Dataset:
    """The dataset, with the findings about its design."""
    return replace(dataset, findings=with_biased_rule_blocking(spec, dataset)).noting(
        *mostly_censored(spec, dataset),
        *open_windows(spec, dataset),
        *likely_leaks(dataset),
        *reversed_baselines(dataset),
    )
