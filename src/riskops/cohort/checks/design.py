"""Checking a built cohort as a methodologist would, whatever its source."""

from collections.abc import Iterator

from riskops.cohort.checks.leaks import likely_leaks
from riskops.cohort.dataset import Dataset
from riskops.core.findings import Finding
from riskops.spec import Spec


def check_design(spec: Spec, dataset: Dataset) -> Iterator[Finding]:
    yield from likely_leaks(dataset)
