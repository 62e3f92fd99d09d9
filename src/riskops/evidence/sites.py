"""External validation: evaluating a final model on a site's rows."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from riskops.cohort import CohortPlan, Dataset, builder_for
from riskops.cohort.checks.observation import require_observed_site
from riskops.core.documents import KeyPath
from riskops.core.errors import DataError
from riskops.core.findings import Finding, FindingCode
from riskops.core.masking import SMALLEST_COUNT
from riskops.core.settings import Settings
from riskops.evidence.predictions import Levels
from riskops.evidence.recalibration import as_scored_by, site_splits
from riskops.evidence.study import Evaluation, Study
from riskops.model import RiskModel
from riskops.sources.tables.raw import Tabular
from riskops.spec import Spec
from riskops.training.baselines import baseline_risks
from riskops.training.held_out import held_out

_MAX_UNMATCHED = 0.05
_MAX_OUT_OF_RANGE = 0.2


def open_site(
    plan: CohortPlan, spec: Spec, settings: Settings, data: "Tabular | None" = None
) -> Study:
    """The site is the spec's source, or else `data`. Its rows are taken as they come, unsampled."""
    spec = spec.model_copy(update={"prevalence": None})
    dataset = builder_for(plan, settings).dataset(spec, data)
    require_observed_site(spec, dataset)
    dataset.require_events()
    return Study.of(spec, dataset, settings, data)


def open_sites(development: Study, settings: Settings) -> dict[str, Study]:
    spec, sites = development.spec, {}
    for name, site in spec.validation.external.items():
        try:
            sites[name] = open_site(development.dataset.plan, spec.at(site), settings)
            if site.match_on:
                path = ("validation", "external", name, "match_on")
                sites[name] = _matched(sites[name], development, path, site.match_on)
        except DataError as error:
            raise DataError(f"The external site `{name}`: {error}") from None
    return sites


def _matched(site: Study, development: Study, path: KeyPath, names: tuple[str, ...]) -> Study:
    """Weight a site's rows, so that each stratum has the share that it has in development."""
    if site.dataset.outcomes.censored.any() or development.dataset.outcomes.censored.any():
        raise DataError("`match_on` needs an outcome that is known for every row.")
    size = len(site.dataset)
    both = [*site.strata(path, names).chunks, *development.strata(path, names).chunks]
    strata = Levels.of(pa.chunked_array(both))
    site_strata, development_strata = np.split(strata.codes, [size])
    target_counts = np.bincount(
        development_strata,
        development.sample(np.arange(len(development_strata))).sampling,
        len(strata.names),
    )
    found = np.bincount(site_strata, minlength=len(target_counts))
    if (unmatched := target_counts[found == 0].sum() / target_counts.sum()) > _MAX_UNMATCHED:
        raise DataError(
            f"{unmatched:.0%} of the development rows are in strata that this site lacks. "
            "Give `match_on` fewer variables, each with a few levels."
        )
    # A stratum that development lacks counts as half a row there, since no weight may be zero.
    weights = np.where(target_counts > 0, target_counts, 0.5)[site_strata] / found[site_strata]
    note = (
        f"Rows are weighted to the development cohort's mix of the outcome and {', '.join(names)}, "
        "so the metrics do not show calibration to this site's own event rate."
    )
    dataset = site.dataset.noting(Finding.of(FindingCode.SITE_REWEIGHTED, note))
    return replace(site, dataset=dataset, weights=weights / weights.mean())


def with_range_findings(site: Study, model: RiskModel) -> Study:
    """Warn of features that the site seems to code or measure in another way."""
    dataset, encoding = site.dataset, model.encoding
    found = [
        Finding.of(
            code,
            f"In {rows.mean():.0%} of the rows, {description}. Check how this site records it.",
            int(rows.sum()),
        )
        for rows, code, description in encoding.out_of_range(encoding.matrix(dataset.rows))
        if rows.sum() >= max(SMALLEST_COUNT, _MAX_OUT_OF_RANGE * len(rows))
    ]
    return replace(site, dataset=dataset.noting(*found))


def evaluate_at_site(
    site: Study, model: RiskModel, source: tuple[Dataset, np.ndarray] | None = None
) -> Evaluation:
    """A baseline's points become risks on the `source` rows, or else on the site's other folds."""
    dataset, splits = site.dataset, site_splits(site.dataset)
    rows = np.concatenate([split.test for split in splits])
    held = held_out(dataset, splits, model.risk(dataset.rows)[rows])
    if source:
        held = replace(held, baseline_risks=baseline_risks(*source, dataset, rows))
    return site.evaluate(as_scored_by(model, held), model.cutoffs)
