"""`recalibrate`: a new version whose risks suit another site, or the true prevalence."""

from dataclasses import replace
from datetime import date

import pyarrow.parquet

from riskops.artifact.bundle import Bundle
from riskops.cohort import build_dataset
from riskops.core.errors import RiskopsError
from riskops.core.expressions import names
from riskops.core.findings import Finding, FindingCode
from riskops.core.settings import Settings
from riskops.evidence.recalibration import recalibrate_at_site, recalibrate_to_prevalence
from riskops.evidence.sites import open_sites
from riskops.evidence.study import Study
from riskops.monitoring.logged_study import logged_study
from riskops.registry.client import Registry
from riskops.sources.tables.raw import Tabular
from riskops.training import Training
from riskops.training.folds import plan_splits
from riskops.training.held_out import held_out
from riskops.training.store import held_out_file
from riskops.workflows.earlier_versions import JUDGED_AFRESH, history_of
from riskops.workflows.seal import Trained, register, seal
from riskops.workflows.validate import unseen_site


def recalibrate(
    model: str,
    data: "Tabular | None" = None,
    *,
    prevalence: float | None = None,
    since: date | str | None = None,
    settings: Settings | None = None,
) -> Trained:
    """Register a new version whose risks suit today's patients, another site or a prevalence.

    By default it learns from the latest judged outcomes in the prediction log.

    Args:
        model: `name` for the champion, or `name/3` for a version.
        data: The site's data, as `validate` takes it.
        prevalence: In place of `data`, the true share with the outcome.
        since: Of the logged outcomes, use those whose index time is on this day or later.
        settings: The store and the user. By default, those that the environment names.

    Returns:
        The same as `train`.

    Raises:
        RiskopsError: There is no such model or version.
        DataError: The data has too few events, or the version was fitted to those rows.

    Example:
        >>> riskops.recalibrate("readmission", "other_site.csv").version
        4
    """
    settings = Settings.resolve(settings)
    if sum(each is not None for each in (data, prevalence, since)) > 1:
        raise RiskopsError("Give only one of a site's data, the true prevalence and `since`.")
    if prevalence is not None and not 0 < prevalence < 1:
        raise RiskopsError("The prevalence is a share between 0 and 1, such as 0.02.")
    registry = Registry(settings)
    version = registry.resolve(model)
    old = registry.load(version)
    with registry.start_run(version.name) as run:
        if prevalence is not None:
            study, training = _to_prevalence(old, prevalence, settings)
        elif data is not None:
            study, training = _to_site(old, unseen_site(old, data, settings))
        else:
            study, training = _to_site(old, logged_study(version, old, since, settings))
            # The study knew only what the log keeps, and the model goes on reading the rest.
            training = replace(training, model=replace(training.model, plan=old.model.plan))
        again = {finding.message for finding in study.dataset.findings}
        inherited = [
            f.prefixed(f"From {version}")
            for f in old.record.findings
            if f.message not in again and f.code not in JUDGED_AFRESH
        ]
        origin = Finding.of(FindingCode.RECALIBRATED, f"This is {version}, recalibrated.")
        training = replace(training, findings=(origin, *training.findings, *inherited))
        bundle = seal(
            study,
            open_sites(study, settings),
            training,
            tuple(mark for mark in old.record.marks if mark != "uncorrected_sampling"),
            old.lineage,
            history_of(study, training, settings),
        )
        return register(registry, run, study, training, bundle, settings)


def _to_site(old: Bundle, study: Study) -> tuple[Study, Training]:
    """The new version is for this site, so other sites and the gates on them no longer apply."""
    spec, gone = study.spec, {"external", "algorithms"}
    dropped = [n for n, gate in spec.gates.items() if gone & set(map(str.lower, names(gate)))]
    changes = {
        "validation": spec.validation.model_copy(update={"external": {}, "holdout": None}),
        "gates": {name: gate for name, gate in spec.gates.items() if name not in dropped},
    }
    study = replace(study, spec=spec.model_copy(update=changes))
    training = recalibrate_at_site(study, old.model, old.record.final)
    notes = [f"The gate `{name}` was dropped: it reads figures from elsewhere." for name in dropped]
    findings = (Finding.of(FindingCode.GATE_DROPPED, note) for note in notes)
    return study, replace(training, findings=(*training.findings, *findings))


def _to_prevalence(
    old: Bundle, prevalence: float | None, settings: Settings
) -> tuple[Study, Training]:
    """The version's held-out predictions are shifted and judged again; nothing is refitted."""
    record, file = old.record, held_out_file(old.digest, settings)
    spec = old.spec.model_copy(update={"prevalence": prevalence})
    dataset = build_dataset(spec, settings)
    if not (record.folds and file.exists() and dataset.fingerprint == record.data_fingerprint):
        raise RiskopsError(
            "This needs the data that the version was trained on, unchanged, and the private store "
            f"that trained it. Otherwise add `prevalence: {prevalence}` to the spec, and train."
        )
    study, (final, *outer) = Study.of(spec, dataset, settings), plan_splits(spec, dataset)
    stored = pyarrow.parquet.read_table(file, columns=["risk", "development"])
    risk, inside = stored["risk"].to_numpy(), stored["development"].to_numpy()
    training = Training(
        model=old.model,
        development=final.train,
        outer=replace(
            held_out(dataset, outer, risk[inside]), disagreement=record.fold_disagreement
        ),
        holdout=held_out(dataset, [final], risk[~inside]) if len(final.test) else None,
        folds=record.folds,
        final=record.final,
    )
    return study, recalibrate_to_prevalence(study, training, old.spec.prevalence)
