"""`compare`: two versions on the same patients."""

from pathlib import Path

import numpy as np

from riskops.cohort import build_dataset
from riskops.core.errors import DataError, SpecError
from riskops.core.findings import WithFindings
from riskops.core.settings import Settings
from riskops.evidence.evidence import Evidence
from riskops.evidence.predictions import has_enough_events
from riskops.evidence.recalibration import as_scored_by
from riskops.evidence.study import Study
from riskops.registry.client import Registry
from riskops.report import ReportContents, render_report, save_report, stamped
from riskops.sources.tables.raw import Tabular
from riskops.training.results import HeldOut
from riskops.workflows.earlier_versions import in_same_data, stored_version
from riskops.workflows.validate import site_of


class Compared(WithFindings):
    model: str
    baseline: str
    rows: int | None
    events: int | None
    evidence: Evidence
    report: Path


def compare(
    model: str, baseline: str, data: "Tabular | None" = None, *, settings: Settings | None = None
) -> Compared:
    """Compare two versions on the patients whom both cohorts include.

    A row that a version was fitted to gets that version's held-out risk, never its own fit.

    Args:
        model: `name` for the champion, or `name/3` for a version.
        baseline: The version to compare it with, named in the same way.
        data: A source, as `validate` takes it. By default, that of `model`'s spec.
        settings: The store and the user. By default, those that the environment names.

    Returns:
        The paired `evidence`, the `findings` and the `report`'s path.

    Raises:
        RiskopsError: There is no such model or version.
        DataError: The data cannot be read, the outcomes differ, or held-out risks are not at hand.

    Example:
        >>> riskops.compare("readmission/2", "readmission/1").baseline
        'readmission/1'
    """
    settings = Settings.resolve(settings)
    registry = Registry(settings)
    versions = registry.resolve(model), registry.resolve(baseline)
    first, second = bundles = tuple(map(registry.load, versions))
    if data is None:
        study = Study.of(first.spec, build_dataset(first.spec, settings), settings)
    else:
        study = site_of(first, data, settings)
    everyone = np.arange(len(study.dataset))
    try:
        other = (
            in_same_data(second, study, settings)
            if data is None
            else site_of(second, data, settings)
        )
        a, b = (
            stored_version(version, bundle).beside(study, everyone, own, settings)
            for version, bundle, own in zip(versions, bundles, (study, other), strict=True)
        )
        rows = np.flatnonzero(~np.isnan(a.risk + b.risk))
        if not has_enough_events(study.dataset.outcomes.event[rows]):
            raise DataError("too few rows have a held-out risk from both.")
    except (DataError, SpecError) as error:
        raise DataError(f"{versions[0]} and {versions[1]} cannot be compared: {error}") from None
    zeros = np.zeros(len(rows), dtype=np.int64)
    held = HeldOut(rows, zeros, zeros, a.risk[rows], {}, {}, disagreement=a.disagreement)
    found = study.evaluate_against(as_scored_by(first.model, held), first.cutoffs, (b[rows],))
    contents = ReportContents(
        title=f"{a.name} against {b.name}",
        kind="Comparison of versions",
        basis="risks from models that had not seen the rows",
        evidence=found.evidence,
        plots=found.plots,
        findings=study.dataset.findings,
        cutoffs=first.cutoffs,
        spec=study.spec,
        sources={f"Digest of {version}": version.digest for version in versions},
    )
    name = stamped("-".join(["comparison", *(f"{v.name}-{v.number}" for v in versions)]))
    return Compared(
        model=a.name,
        baseline=b.name,
        rows=found.evidence.rows,
        events=found.evidence.events,
        evidence=found.evidence,
        findings=study.dataset.findings,
        report=save_report(name, render_report(contents).encode(), settings),
    )
