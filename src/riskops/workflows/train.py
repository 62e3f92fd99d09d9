"""`train`: from a spec to a registered version."""

from datetime import UTC, datetime
from pathlib import Path

from riskops.cohort import Dataset, build_dataset
from riskops.cohort.leaks import likely_leaks
from riskops.core import settings
from riskops.core.files import write_private
from riskops.core.frozen import Frozen
from riskops.core.progress import Progress, silent
from riskops.evidence.assess import assess
from riskops.evidence.evidence import Evidence
from riskops.evidence.gates import judge_gates
from riskops.evidence.predictions import Predictions
from riskops.evidence.profile import build_profile
from riskops.evidence.record import Record, library_versions
from riskops.registry.bundle import REPORT, Bundle
from riskops.registry.store import Registry
from riskops.report import render_report
from riskops.spec import Spec
from riskops.training import Training, train_model
from riskops.training.store import keep_held_out
from riskops.workflows.check import SpecLike, check


class Trained(Frozen):
    name: str
    version: int
    rows: int
    events: int
    evidence: Evidence
    gates: dict[str, bool]
    warnings: tuple[str, ...]
    report: Path


def train(spec: SpecLike, *, progress: Progress = silent) -> Trained:
    """Nested cross-validation, the final fit, the report, the gates and a new version."""
    spec = check(spec)
    progress("Building the cohort", 0, 0)
    dataset = build_dataset(spec)
    dataset.require_events()
    registry = Registry()
    training = train_model(spec, dataset, progress)
    progress("Weighing the evidence", 0, 0)
    bundle = seal(spec, dataset, training)
    progress("Registering", 0, 0)
    keep_held_out(dataset, training, bundle.digest)
    version = registry.register(bundle)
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
        warnings=bundle.record.warnings,
        report=report,
    )


def seal(spec: Spec, dataset: Dataset, training: Training) -> Bundle:
    """Work out the evidence and the report, and put them with the model."""
    evidence = assess(Predictions.held_out(dataset, training.judged))
    development = dataset.rows.take(training.development)
    profile = build_profile(training.model.encoding, development, training.outer.risk)
    record = Record(
        trained_at=datetime.now(UTC),
        rows=len(dataset),
        events=dataset.events,
        attrition=dataset.attrition,
        warnings=(*dataset.warnings, *likely_leaks(dataset)),
        folds=training.folds,
        final=training.final,
        spec_fingerprint=spec.fingerprint(),
        data_fingerprint=dataset.fingerprint(),
        libraries=library_versions(),
    )
    report = render_report(spec, evidence, judge_gates(spec.gates, evidence), record)
    return Bundle.of(spec, training.model, evidence, profile, record, report)
