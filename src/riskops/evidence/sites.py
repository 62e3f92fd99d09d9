"""Judging a finished model on a site's rows."""

from dataclasses import replace
from typing import cast

import numpy as np

from riskops.cohort import AnyDefinition, Dataset, Definition, build_dataset_like
from riskops.core.errors import DataError
from riskops.evidence.corrections import flags_of, site_splits
from riskops.evidence.study import Findings, Study
from riskops.model import RiskModel
from riskops.sources.table import Tabular
from riskops.spec import Spec
from riskops.training.baselines import baseline_risks
from riskops.training.held_out import held_out


def open_site(definition: Definition, spec: Spec, data: "Tabular | None" = None) -> Study:
    """The site is the spec's source, or else `data`. Its rows are taken as they come, unsampled."""
    spec = spec.model_copy(update={"prevalence": None})
    dataset = build_dataset_like(cast(AnyDefinition, definition), spec, data)
    dataset.require_events()
    return Study.of(spec, dataset, data)


def open_sites(definition: Definition, spec: Spec) -> dict[str, Study]:
    sites = {}
    for name, site in spec.validation.external.items():
        try:
            sites[name] = open_site(definition, spec.at(site))
        except DataError as error:
            raise DataError(f"The external site `{name}`: {error}") from None
    return sites


def judge_at(
    site: Study, model: RiskModel, source: tuple[Dataset, np.ndarray] | None = None
) -> Findings:
    """A baseline's points become risks on the `source` rows, or else on the site's other folds."""
    dataset, splits = site.dataset, site_splits(site.dataset)
    rows = np.concatenate([split.test for split in splits])
    held = held_out(dataset, splits, model.risk(dataset.rows)[rows])
    if source:
        held = replace(held, baseline_risks=baseline_risks(*source, dataset, rows))
    return site.findings(replace(held, flags=flags_of(model, held.risk)), model.cutoffs)
