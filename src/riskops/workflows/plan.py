"""`plan`: what training would work with, before any fitting."""

import numpy as np

from riskops.cohort import review_dataset
from riskops.cohort.attrition import AttritionStep
from riskops.core.errors import DataError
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
    sample_size: SampleSize | None
    """None if a blocking finding left too few events."""
    fits: int
    sql: tuple[str, ...]


def plan(spec: SpecLike, data: DataLocation = None, *, settings: Settings | None = None) -> Plan:
    """Show what training would work with, before any model is fitted.

    Args:
        spec: A spec file, or the result of `check`.
        data: A file, folder or URL that takes the place of the spec's source.
        settings: The store and the user. By default, those that the environment names.

    Returns:
        The attrition table, the counts, the features and all the `findings`. One that blocks
        raises nothing here.

    Raises:
        SpecError: The spec has mistakes, or does not fit its data. All are listed.
        DataError: The data cannot be read, or has too few events for the folds.

    Example:
        >>> riskops.plan("readmission.yaml").features
        ('age', 'creatinine')
    """
    settings = Settings.resolve(settings)
    spec = check(spec, data)
    dataset = review_dataset(spec, settings)
    try:
        dataset.require_events()
        splits = plan_splits(spec, dataset)
    except DataError:
        if not any(finding.blocks for finding in dataset.findings):
            raise
        splits = []  # What blocks may be why there are too few events.
    event = dataset.outcomes.event
    return Plan(
        name=spec.name,
        rows=masked(len(dataset)),
        patients=masked(len(np.unique(dataset.rows.patients))),
        events=masked(dataset.events),
        development=GroupCounts(**counts(event[splits[0].train] if splits else event)),
        attrition=dataset.attrition,
        features=tuple(feature.name for feature in dataset.plan.features),
        sample_size=sample_size(dataset) if splits else None,
        fits=count_fits(spec, splits),
        findings=dataset.findings,
        sql=dataset.queries,
    )
