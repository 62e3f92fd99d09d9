"""`plan`: what training would work with, before any fitting."""

import numpy as np

from riskops.cohort import build_dataset
from riskops.cohort.attrition import AttritionStep
from riskops.cohort.checks.leaks import likely_leaks
from riskops.core.findings import WithFindings
from riskops.core.masking import masked
from riskops.core.settings import Settings
from riskops.evidence.evidence import GroupCounts
from riskops.evidence.predictions import counts
from riskops.evidence.sample_size import sample_size
from riskops.stats.sample_size import SampleSize
from riskops.training import count_fits
from riskops.training.folds import plan_splits
from riskops.workflows.check import DataLocation, SpecLike, check


class Plan(WithFindings):
    """Counts are None where masked."""

    name: str
    rows: int | None
    patients: int | None
    events: int | None
    development: GroupCounts
    """Without the holdout."""
    attrition: tuple[AttritionStep, ...]
    features: tuple[str, ...]
    sample_size: SampleSize
    fits: int
    sql: tuple[str, ...]


def plan(spec: SpecLike, data: DataLocation = None, *, settings: Settings | None = None) -> Plan:
    """Show what training would work with, before any model is fitted.

    Args:
        spec: A spec file, or the result of `check`.
        data: A file, folder or URL that takes the place of the spec's source.
        settings: The store and the user. By default, those that the environment names.

    Returns:
        The attrition table, the counts, the features and the `findings`.

    Raises:
        SpecError: The spec has mistakes, or does not fit its data. All are listed.
        DataError: The data cannot be read, or has too few events for the folds.

    Example:
        >>> riskops.plan("readmission.yaml").features
        ('age', 'creatinine')
    """
    settings = Settings.resolve(settings)
    spec = check(spec, data)
    dataset = build_dataset(spec, settings)
    dataset.require_events()
    splits = plan_splits(spec, dataset)
    return Plan(
        name=spec.name,
        rows=masked(len(dataset)),
        patients=masked(len(np.unique(dataset.rows.patients))),
        events=masked(dataset.events),
        development=GroupCounts(**counts(dataset.outcomes.event[splits[0].train])),
        attrition=dataset.attrition,
        features=tuple(feature.name for feature in dataset.plan.features),
        sample_size=sample_size(dataset),
        fits=count_fits(spec, splits),
        findings=(*dataset.findings, *likely_leaks(dataset)),
        sql=dataset.queries,
    )
