"""All that a report can show. A section whose content is absent is left out."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from riskops.artifact.record import Record
from riskops.cohort.attrition import AttritionStep
from riskops.core.arrays import Ints
from riskops.core.findings import Finding
from riskops.evidence.characteristics import Characteristic, characteristics, missingness
from riskops.evidence.curves import Plots
from riskops.evidence.evidence import Evidence, GroupCounts
from riskops.evidence.explanations import Explanations
from riskops.evidence.gates import GateResult
from riskops.evidence.predictions import counts
from riskops.evidence.study import Study
from riskops.model.cutoffs import Cutoff
from riskops.spec import Spec
from riskops.stats.sample_size import SampleSize


@dataclass(frozen=True)
class CohortSummary:
    size: GroupCounts
    rows: int
    development: GroupCounts
    """The rows that the model was fitted to; at a site, all."""
    patients: int
    """Of those rows."""
    all_patients: int
    censored: int
    features: int
    attrition: tuple[AttritionStep, ...]
    characteristics: list[Characteristic]
    missing: dict[str, int]
    unscored: dict[str, dict[str, int]]

    @classmethod
    def of(cls, study: Study, top_features: list[str], development: Ints | None = None) -> Self:
        dataset = study.dataset
        fitted = slice(None) if development is None else development
        return cls(
            size=GroupCounts(**counts(dataset.outcomes.event)),
            rows=len(dataset),
            development=GroupCounts(**counts(dataset.outcomes.event[fitted])),
            patients=len(set(dataset.rows.patients[fitted].tolist())),
            all_patients=len(np.unique(dataset.rows.patients)),
            censored=int(dataset.outcomes.censored.sum()),
            features=len(dataset.plan.features),
            attrition=dataset.attrition,
            characteristics=characteristics(dataset, top_features),
            missing=missingness(dataset),
            unscored=study.unscored(),
        )


@dataclass(frozen=True)
class ReportContents:
    title: str
    kind: str
    basis: str
    """Where the metrics come from, to follow "evaluated on"."""
    evidence: Evidence
    plots: Plots | None
    findings: tuple[Finding, ...]
    cutoffs: dict[str, Cutoff]
    spec: Spec | None = None
    gates: list[GateResult] = field(default_factory=list)
    cohort: CohortSummary | None = None
    record: Record | None = None
    sample_size: SampleSize | None = None
    explanations: Explanations | None = None
    sites: dict[str, tuple[CohortSummary, Plots | None]] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)
    is_cross_validated: bool = False
    """Whether the metrics come from pooled outer folds."""
