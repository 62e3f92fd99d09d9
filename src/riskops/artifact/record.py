"""Where a version came from."""

from datetime import datetime
from typing import Literal

from riskops.cohort.attrition import AttritionStep
from riskops.core.findings import Finding
from riskops.core.frozen import Frozen
from riskops.model.tuning import CurvePoint, SearchResult
from riskops.stats.estimate import Estimate

Mark = Literal["synthetic_data", "quick", "uncorrected_sampling"]
"""Facts about a run that a policy may hold against it: made-up records, cut-down validation, and
case-control or balanced data without a correction for the true prevalence."""


class Record(Frozen):
    trained_at: datetime
    rows: int | None
    events: int | None
    """Both are None where masked."""
    attrition: tuple[AttritionStep, ...]
    findings: tuple[Finding, ...]
    marks: tuple[Mark, ...] = ()
    folds: tuple[SearchResult, ...]
    final: SearchResult
    curves: tuple[CurvePoint, ...] = ()
    coefficients: dict[str, float] = {}
    """For a linear model, in the features' own units."""
    recalibrated_from: tuple[str, ...] = ()
    """The digests of the versions that this one corrects, earliest first."""
    fold_disagreement: float = 0.0
    """Between the outer folds' models, from 0 to 1. It widens intervals on their pooled risks."""
    auroc_minus: dict[str, Estimate] = {}
    """The paired difference in AUROC from each earlier version that was compared, by its digest."""
    spec_fingerprint: str
    data_fingerprint: str
    libraries: dict[str, str]
