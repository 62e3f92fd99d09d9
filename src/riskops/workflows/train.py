"""`train`: from a spec to a registered version."""

from datetime import UTC, datetime
from pathlib import Path

from riskops.cohort import Dataset, build_dataset
from riskops.cohort.leaks import likely_leaks
from riskops.core import settings
from riskops.core.files import write_private
from riskops.core.frozen import Frozen
from riskops.core.libraries import library_versions
from riskops.core.progress import Progress, silent
from riskops.evidence.assess import assess
from riskops.evidence.evidence import Evidence
from riskops.evidence.gates import judge_gates
from riskops.evidence.predictions import Predictions
from riskops.evidence.profile import build_profile
from riskops.evidence.record import Mark, Record
from riskops.model.equation import coefficients
from riskops.registry.bundle import REPORT, Bundle
from riskops.registry.store import Registry
from riskops.report import render_report
from riskops.spec import Spec
from riskops.training import Training, train_model
from riskops.training.checkpoints import Checkpoints
from riskops.training.store import keep_held_out
from riskops.workflows.check import SpecLike, check


class Trained(Frozen):
    name: str
    version: int
    rows: int
    events: int
    evidence: Evidence
    gates: dict[str, bool]
    objections: tuple[str, ...]
    """Why the registry would refuse to approve it, by its gates and the policy."""
    warnings: tuple[str, ...]
    coefficients: dict[str, float]
    report: Path


def train(
    spec: SpecLike, *, quick: bool = False, cluster: str | None = None, progress: Progress = silent
) -> Trained:
    """Nested cross-validation, the final fit, the report, the gates and a new version.

    `quick` cuts folds and trials for a first look. `cluster` is a Dask scheduler's address.
    """
    spec = check(spec)
    if quick:
        spec = spec.model_copy(update={"validation": spec.validation.cut_down()})
    progress("Building the cohort", 0, 0)
    dataset = build_dataset(spec)
    dataset.require_events()
    registry = Registry()
    registry.admit(spec.name)
    checkpoints = Checkpoints.for_run(spec, dataset)
    training = train_model(spec, dataset, progress, cluster, checkpoints)
    progress("Weighing the evidence", 0, 0)
    bundle = seal(spec, dataset, training, ("quick",) if quick else ())
    progress("Registering", 0, 0)
    keep_held_out(dataset, training, bundle.digest)
    version = registry.register(bundle)
    checkpoints.discard()
    report = settings.home() / "reports" / f"{version.name}-{version.number}.html"
    report.parent.mkdir(exist_ok=True)
    write_private(report, bundle.files[REPORT])
    return Trained(
        name=version.name,
        version=version.number,
        rows=len(dataset),
        events=dataset.events,
        evidence=bundle.evidence,
        gates={gate.name: gate.passed for gate in judge_gates(spec.gates, bundle.evidence)},
        objections=tuple(registry.objections(version)),
        warnings=bundle.record.warnings,
        coefficients=bundle.record.coefficients,
        report=report,
    )


def seal(spec: Spec, dataset: Dataset, training: Training, marks: tuple[Mark, ...] = ()) -> Bundle:
    """Work out the evidence and the report, and put them with the model."""
    evidence = assess(Predictions.held_out(dataset, training.judged))
    development = dataset.rows.take(training.development)
    profile = build_profile(training.model.encoding, development, training.outer.risk)
    record = Record(
        trained_at=datetime.now(UTC),
        rows=len(dataset),
        events=dataset.events,
        attrition=dataset.attrition,
        warnings=(*dataset.warnings, *training.notes, *likely_leaks(dataset)),
        marks=(*dataset.marks, *marks),
        folds=training.folds,
        final=training.final,
        curves=training.curves,
        coefficients=coefficients(training.model.encoding, training.model.predictor),
        spec_fingerprint=spec.fingerprint(),
        data_fingerprint=dataset.fingerprint,
        libraries=library_versions(),
    )
    report = render_report(spec, evidence, judge_gates(spec.gates, evidence), record)
    return Bundle.of(spec, training.model, evidence, profile, record, report)
