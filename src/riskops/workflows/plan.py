"""`plan`: what training would work with, before any fitting."""

import numpy as np

from riskops.cohort import build_dataset
from riskops.cohort.attrition import AttritionStep
from riskops.cohort.leaks import likely_leaks
from riskops.core.frozen import Frozen
from riskops.core.masking import masked
from riskops.evidence.evidence import Counted
from riskops.evidence.predictions import counts
from riskops.evidence.sample_size import sample_size
from riskops.stats.sample_size import SampleSize
from riskops.training import count_fits
from riskops.training.folds import plan_splits
from riskops.workflows.check import Source, SpecLike, check


class Plan(Frozen):
    """Counts are None where masked."""

    name: str
    rows: int | None
    patients: int | None
    events: int | None
    development: Counted
    """Without the holdout."""
    attrition: tuple[AttritionStep, ...]
    features: tuple[str, ...]
    sample_size: SampleSize
    fits: int
    warnings: tuple[str, ...]
    sql: tuple[str, ...]


def plan(spec: SpecLike, data: Source = None) -> Plan:
    spec = check(spec, data)
    dataset = build_dataset(spec)
    dataset.require_events()
    splits = plan_splits(spec, dataset)
    return Plan(
        name=spec.name,
        rows=masked(len(dataset)),
        patients=masked(len(np.unique(dataset.rows.patients))),
        events=masked(dataset.events),
        development=Counted(**counts(dataset.outcomes.event[splits[0].train])),
        attrition=dataset.attrition,
        features=tuple(feature.name for feature in dataset.definition.features),
        sample_size=sample_size(dataset),
        fits=count_fits(spec, splits),
        warnings=(*dataset.warnings, *likely_leaks(dataset)),
        sql=dataset.queries,
    )
