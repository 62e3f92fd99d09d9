"""`validate`: a registered version, judged at another site."""

import os
import re
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from riskops.core.documents import Node, read_document
from riskops.core.errors import DataError
from riskops.core.frozen import Frozen
from riskops.core.masking import SMALLEST_COUNT
from riskops.core.validation import validate as checked
from riskops.evidence.evidence import Evidence
from riskops.evidence.sites import judge_at, open_site, with_strangers
from riskops.evidence.study import Study
from riskops.registry.bundle import Bundle
from riskops.registry.store import Registry
from riskops.report import Cohort, Contents, keep_report, render_report
from riskops.sources.table import Tabular
from riskops.spec.fields import locate
from riskops.spec.sites import Site, site_at
from riskops.spec.validation import Validation
from riskops.training.fitted_rows import overlap


class Validated(Frozen):
    name: str
    version: int
    site: str
    rows: int | None
    events: int | None
    evidence: Evidence
    warnings: tuple[str, ...]
    data_fingerprint: str
    report: Path | None = None


def validate(model: str, data: Tabular, *, site: str | None = None) -> Validated:
    """Judge a version on other data, and attach the result to it under the name `site`.

    `data` is a source like the spec's, a YAML file like an entry of `validation.external`, or the
    name of such an entry.
    """
    registry = Registry()
    version = registry.resolve(model)
    bundle = registry.load(version)
    study = unseen_site(bundle, data)
    findings, dataset = judge_at(study, bundle.model), study.dataset
    site = site or (Path(str(data)).name.split(".")[0] if _is_path(data) else "") or "site"
    result = Validated(
        name=version.name,
        version=version.number,
        site=site,
        rows=findings.evidence.rows,
        events=findings.evidence.events,
        evidence=findings.evidence,
        warnings=dataset.warnings,
        data_fingerprint=dataset.fingerprint,
    )
    contents = Contents(
        title=f"{version} at {site}",
        kind="External validation",
        basis="another site",
        evidence=findings.evidence,
        plots=findings.plots,
        warnings=dataset.warnings,
        cutoffs=bundle.model.cutoffs,
        spec=study.spec,
        cohort=Cohort.of(study, []),
        sources={"Version's digest": bundle.digest, "Data fingerprint": dataset.fingerprint},
    )
    page = render_report(contents).encode()
    label = re.sub(r"[^A-Za-z0-9_-]+", "-", site)[:40]
    name = f"validation-{label}-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
    registry.attach(version, f"{name}.html", page)
    registry.attach(version, f"{name}.json", result.model_dump_json(exclude={"report"}).encode())
    report = keep_report(f"{version.name}-{version.number}-{name}", page)
    return result.model_copy(update={"report": report})


def unseen_site(bundle: Bundle, data: Tabular) -> Study:
    """Refuses the rows that the version was fitted to, on which it would look too good."""
    spec, definition = bundle.spec, bundle.model.definition
    if isinstance(data, str) and data in spec.validation.external:
        study = _as_it_comes(bundle, spec.validation.external[data])
    elif _is_path(data) and str(data).lower().endswith((".yaml", ".yml")):
        tree = read_document(Path(str(data)))
        nested = Node({"external": replace(tree, value={"site": tree})}, tree.file, tree.line)
        study = _as_it_comes(bundle, checked(Validation, nested).external["site"])
    elif _is_path(data):
        study = open_site(definition, spec.at(site_at(locate(str(data)), spec.data)))
    else:  # A URL may hold a password, so it never enters the spec.
        study = open_site(definition, spec, data)
    dataset = study.dataset
    shared = overlap(dataset.rows, definition, bundle.lineage)
    if shared > 0.5 or dataset.fingerprint == bundle.record.data_fingerprint:
        raise DataError(
            "The version was fitted to these rows, so they cannot judge it. "
            "Give data from another site or a later period."
        )
    if shared * len(dataset) >= SMALLEST_COUNT:
        warning = (
            f"About {shared:.0%} of these rows seem to be ones that the version was fitted to. "
            "If they are the same patients, the figures are too good."
        )
        study = replace(study, dataset=replace(dataset, warnings=(*dataset.warnings, warning)))
    return with_strangers(study, bundle.model)


def _as_it_comes(bundle: Bundle, site: Site) -> Study:
    study = open_site(bundle.model.definition, bundle.spec.at(site))
    if not site.match_on:
        return study
    note = "`match_on` needs the development rows, so it applies only in `train`, and not here."
    return replace(study, dataset=replace(study.dataset, warnings=(*study.dataset.warnings, note)))


def _is_path(data: Tabular) -> bool:
    return isinstance(data, str | os.PathLike) and "://" not in str(data)
