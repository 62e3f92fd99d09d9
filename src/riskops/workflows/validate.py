"""`validate`: external validation of a registered version."""

import os
import re
from dataclasses import replace
from pathlib import Path

from riskops.artifact.bundle import Bundle
from riskops.core.documents import Node, read_document
from riskops.core.errors import DataError
from riskops.core.findings import Finding, FindingCode, WithFindings
from riskops.core.masking import SMALLEST_COUNT
from riskops.core.settings import Settings
from riskops.core.validation import validate as checked
from riskops.evidence.evidence import Evidence
from riskops.evidence.sites import evaluate_at_site, open_site, with_range_findings
from riskops.evidence.study import Study
from riskops.registry.client import Registry
from riskops.report import CohortSummary, ReportContents, render_report, save_report, stamped
from riskops.sources.locations import site_at
from riskops.sources.tables.raw import Tabular
from riskops.spec.fields import locate
from riskops.spec.sites import Site
from riskops.spec.validation import Validation
from riskops.training.fitted_rows import FittedRows


class Validated(WithFindings):
    name: str
    version: int
    site: str
    rows: int | None
    events: int | None
    evidence: Evidence
    data_fingerprint: str
    report: Path | None = None


def validate(
    model: str, data: Tabular, *, site: str | None = None, settings: Settings | None = None
) -> Validated:
    """Validate a version on external data, and attach the result to it.

    Args:
        model: `name` for the champion, or `name/3` for a version.
        data: A source like the spec's, a YAML file like an entry of `validation.external`, or
            the name of such an entry.
        site: The name to attach the result under. By default, the file's.
        settings: The store and the user. By default, those that the environment names.

    Returns:
        The `evidence`, the `findings` and the `report`'s path.

    Raises:
        RiskopsError: There is no such model or version.
        DataError: The data cannot be read, or the version was fitted to those rows.

    Example:
        >>> riskops.validate("readmission", "other_site.csv").site
        'other_site'
    """
    settings = Settings.resolve(settings)
    registry = Registry(settings)
    version = registry.resolve(model)
    bundle = registry.load(version)
    study = unseen_site(bundle, data, settings)
    evaluation, dataset = evaluate_at_site(study, bundle.model), study.dataset
    site = site or (Path(str(data)).name.split(".")[0] if _is_path(data) else "") or "site"
    result = Validated(
        name=version.name,
        version=version.number,
        site=site,
        rows=evaluation.evidence.rows,
        events=evaluation.evidence.events,
        evidence=evaluation.evidence,
        findings=dataset.findings,
        data_fingerprint=dataset.fingerprint,
    )
    contents = ReportContents(
        title=f"{version} at {site}",
        kind="External validation",
        basis="another site",
        evidence=evaluation.evidence,
        plots=evaluation.plots,
        findings=dataset.findings,
        cutoffs=bundle.model.cutoffs,
        spec=study.spec,
        cohort=CohortSummary.of(study, []),
        sources={"Version's digest": bundle.digest, "Data fingerprint": dataset.fingerprint},
    )
    page = render_report(contents).encode()
    label = re.sub(r"[^A-Za-z0-9_-]+", "-", site)[:40]
    name = stamped(f"validation-{label}")
    registry.attach(version, f"{name}.html", page)
    registry.attach(version, f"{name}.json", result.model_dump_json(exclude={"report"}).encode())
    report = save_report(f"{version.name}-{version.number}-{name}", page, settings)
    return result.model_copy(update={"report": report})


def site_of(bundle: Bundle, data: Tabular, settings: Settings) -> Study:
    """A version's cohort in some data, in any form that `validate` takes."""
    spec, plan = bundle.spec, bundle.model.plan
    if isinstance(data, str) and data in spec.validation.external:
        study = _as_it_comes(bundle, spec.validation.external[data], settings)
    elif _is_path(data) and str(data).lower().endswith((".yaml", ".yml")):
        tree = read_document(Path(str(data)))
        nested = Node({"external": replace(tree, value={"site": tree})}, tree.file, tree.line)
        study = _as_it_comes(bundle, checked(Validation, nested).external["site"], settings)
    elif _is_path(data):
        study = open_site(plan, spec.at(site_at(locate(str(data)), spec.data)), settings)
    else:  # A URL may hold a password, so it never enters the spec.
        study = open_site(plan, spec, settings, data)
    return study


def unseen_site(bundle: Bundle, data: Tabular, settings: Settings) -> Study:
    """Refuses the rows that the version was fitted to, on which it would look too good."""
    study = site_of(bundle, data, settings)
    dataset = study.dataset
    shared = FittedRows(bundle.model.plan, settings).overlap(dataset.rows, bundle.lineage)
    if shared > 0.5 or dataset.fingerprint == bundle.record.data_fingerprint:
        raise DataError(
            "The version was fitted to these rows, so they cannot validate it. "
            "Give data from another site or a later period."
        )
    if shared * len(dataset) >= SMALLEST_COUNT:
        warning = (
            f"About {shared:.0%} of these rows seem to be ones that the version was fitted to. "
            "If they are the same patients, the figures are too good."
        )
        finding = Finding.of(FindingCode.OVERLAPS_DEVELOPMENT, warning)
        study = replace(study, dataset=dataset.noting(finding))
    return with_range_findings(study, bundle.model)


def _as_it_comes(bundle: Bundle, site: Site, settings: Settings) -> Study:
    study = open_site(bundle.model.plan, bundle.spec.at(site), settings)
    if not site.match_on:
        return study
    note = "`match_on` needs the development rows, so it applies only in `train`, and not here."
    finding = Finding.of(FindingCode.SITE_NOT_REWEIGHTED, note)
    return replace(study, dataset=study.dataset.noting(finding))


def _is_path(data: Tabular) -> bool:
    return isinstance(data, str | os.PathLike) and "://" not in str(data)
