"""From a trained model to a registered version, with its evidence and its report."""

from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa

from riskops.artifact.bundle import REPORT, Bundle
from riskops.artifact.record import Mark, Record
from riskops.cohort import review_dataset
from riskops.cohort.checks.leaks import incredible_model
from riskops.core.finding_codes import Stage
from riskops.core.findings import WithFindings
from riskops.core.libraries import library_versions
from riskops.core.masking import masked
from riskops.core.settings import Settings
from riskops.evidence.assess import compare_algorithms
from riskops.evidence.evidence import Evidence
from riskops.evidence.explanations import explain
from riskops.evidence.gates import evaluate_gates
from riskops.evidence.inferiority import worse_than_baseline
from riskops.evidence.predictions import has_enough_events
from riskops.evidence.profile import build_profile
from riskops.evidence.sample_size import sample_size
from riskops.evidence.sites import evaluate_at_site, open_sites, with_range_findings
from riskops.evidence.study import Study
from riskops.model.equation import coefficients
from riskops.registry.client import Registry, TrainingRun
from riskops.report import CohortSummary, ReportContents, render_report, save_report, with_version
from riskops.spec import Spec
from riskops.training import Training
from riskops.training.fitted_rows import FittedRows
from riskops.training.results import HeldOut
from riskops.training.store import held_out_table, save_held_out
from riskops.workflows.earlier_versions import History


class Trained(WithFindings):
    name: str
    version: int
    rows: int
    events: int
    evidence: Evidence
    gates: dict[str, bool]
    objections: tuple[str, ...]
    """Why the registry would refuse to approve it, by its gates and the policy."""
    coefficients: dict[str, float]
    report: Path


def open_study(spec: Spec, settings: Settings) -> tuple[Study, dict[str, Study]]:
    """The cohort and the external sites', so that a fault in any is found before the search."""
    dataset = review_dataset(spec, settings).usable(Stage.DESIGN)
    dataset.require_events()
    study = Study.of(spec, dataset, settings)
    return study, open_sites(study, settings)


def seal(
    study: Study,
    sites: dict[str, Study],
    training: Training,
    marks: tuple[Mark, ...] = (),
    recalibrated_from: tuple[str, ...] = (),
    history: History | None = None,
) -> Bundle:
    """Work out the evidence and the report, and put them with the model."""
    spec, dataset, model, outer = study.spec, study.dataset, training.model, training.outer
    history = history or History()
    evaluation = study.evaluate(training.test_predictions, model.cutoffs)
    sites = {name: with_range_findings(site, model) for name, site in sites.items()}
    external = {
        n: evaluate_at_site(site, model, (dataset, training.development))
        for n, site in sites.items()
    }
    can_compare = has_enough_events(dataset.outcomes.event[outer.rows[outer.repeat == 0]])
    compared = outer.algorithms if can_compare else {}
    more = {
        "external": {name: found.evidence for name, found in external.items()},
        "algorithms": compare_algorithms(
            study.sample(outer.rows, compared.values()), compared, outer.disagreement
        )
        if compared
        else {},
        "champion": history.champion,
        "holdout_uses": history.holdout_uses,
    }
    evidence = evaluation.evidence.model_copy(update=more)
    at_sites = [
        finding.prefixed(f"At {name}")
        for name, site in sites.items()
        for finding in site.dataset.findings
        if finding not in dataset.findings
    ]
    area = evidence.model.get("auroc")
    too_good = incredible_model(area.estimate, area.lower) if area and area.estimate else []
    made_up = [m for site in sites.values() for m in site.dataset.marks if m == "synthetic_data"]
    marked = dict.fromkeys((*dataset.marks, *made_up, *marks))
    record = Record(
        trained_at=datetime.now(UTC),
        rows=masked(len(dataset)),
        events=masked(dataset.events),
        attrition=dataset.attrition,
        findings=dataset.noting(
            *training.findings,
            *too_good,
            *at_sites,
            *worse_than_baseline(evidence),
            *history.findings,
        ).findings,
        marks=tuple(m for m in marked if m != "uncorrected_sampling" or not spec.prevalence),
        folds=training.folds,
        final=training.final,
        curves=training.curves,
        coefficients=coefficients(model.encoding, model.predictor),
        recalibrated_from=recalibrated_from,
        fold_disagreement=outer.disagreement,
        auroc_minus=history.auroc_minus,
        spec_fingerprint=spec.fingerprint(),
        data_fingerprint=dataset.fingerprint,
        libraries=library_versions(),
    )
    unseen = dataset.rows.take(training.holdout.rows) if training.holdout else None
    if unseen is None and sites:
        unseen = next(iter(sites.values())).dataset.rows
    explanations = explain(model, dataset.rows, training.development, unseen, training.agreement)
    leading = [driver.name for driver in explanations.top_features]
    contents = ReportContents(
        title=spec.name,
        kind="Recalibration" if recalibrated_from else "Development and validation",
        basis="the holdout" if training.holdout else "cross-validation",
        is_cross_validated=not training.holdout,
        evidence=evidence,
        plots=evaluation.plots,
        findings=record.findings,
        cutoffs=model.cutoffs,
        spec=spec,
        gates=evaluate_gates(spec.gates, evidence),
        cohort=CohortSummary.of(study, leading, training.development),
        record=record,
        sample_size=sample_size(dataset),
        explanations=explanations,
        sites={
            name: (CohortSummary.of(sites[name], leading), external[name].plots) for name in sites
        },
    )
    development = dataset.rows.take(training.development)
    profile = build_profile(model, development, outer.risk, explanations.means)
    return Bundle.of(spec, model, evidence, profile, record, render_report(contents))


def register(
    registry: Registry,
    run: TrainingRun,
    study: Study,
    training: Training,
    bundle: Bundle,
    settings: Settings,
) -> Trained:
    dataset = study.dataset
    sides = filter(None, (training.outer, training.holdout))
    save_held_out(
        [_held_out_table(study, held, held is training.outer) for held in sides],
        bundle.digest,
        settings,
    )
    FittedRows(dataset.plan, settings).save(dataset.rows.take(training.development), bundle.digest)
    version = run.register(bundle, training.fold_times)
    gates = evaluate_gates(study.spec.gates, bundle.evidence)
    page = with_version(bundle.files[REPORT], version.number, version.digest)
    return Trained(
        name=version.name,
        version=version.number,
        rows=len(dataset),
        events=dataset.events,
        evidence=bundle.evidence,
        gates={gate.name: gate.passed for gate in gates},
        objections=tuple(registry.objections(version)),
        findings=bundle.record.findings,
        coefficients=bundle.record.coefficients,
        report=save_report(f"{version.name}-{version.number}", page, settings),
    )


def _held_out_table(study: Study, held: HeldOut, is_development: bool) -> pa.Table:
    """With each row's label and weight in the metrics, and its site."""
    table = held_out_table(study.dataset, held, is_development)
    sample = study.sample(held.rows, [held.risk, *(b.risk for b in study.baselines(held))])
    table = table.append_column("label", [sample.label]).append_column("weight", [sample.weight])
    sites = study.sites(held.rows)
    return table.append_column("site", pa.array(sites.names).take(sites.codes)) if sites else table
