"""Setting a new version beside the champion, and beside those that may yet be champion."""

from dataclasses import dataclass, field

import numpy as np

from riskops.artifact.bundle import Bundle
from riskops.core.errors import DataError, RiskopsError
from riskops.core.findings import Finding, FindingCode
from riskops.core.masking import is_small
from riskops.core.settings import Settings
from riskops.evidence.assess import overall
from riskops.evidence.evidence import ChampionComparison, PairedMetrics
from riskops.evidence.inferiority import worse_than_champion
from riskops.evidence.predictions import BaselineValues
from riskops.evidence.sites import open_site
from riskops.evidence.study import Study
from riskops.evidence.versions import StoredVersion
from riskops.registry.client import Registry, Version
from riskops.registry.state import CHAMPION
from riskops.spec import Spec
from riskops.stats.estimate import Estimate
from riskops.training import Training
from riskops.training.results import HeldOut
from riskops.training.store import earlier_holdout_uses

JUDGED_AFRESH = (
    FindingCode.WORSE_THAN_BASELINE,
    FindingCode.WORSE_THAN_CHAMPION,
    FindingCode.CHAMPION_NOT_COMPARED,
    FindingCode.HOLDOUT_REUSED,
)
"""The findings that a recalibration does not inherit."""
_MAX_OTHERS = 10


@dataclass
class History:
    """What earlier versions say about a new one."""

    champion: ChampionComparison | None = None
    auroc_minus: dict[str, Estimate] = field(default_factory=dict)
    holdout_uses: int | None = None
    findings: list[Finding] = field(default_factory=list)


def stored_version(version: Version, bundle: Bundle) -> StoredVersion:
    record = bundle.record
    return StoredVersion(str(version), bundle.model, bundle.lineage, record.fold_disagreement)


def in_same_data(bundle: Bundle, study: Study, settings: Settings) -> Study:
    """A version's own cohort and variables, in the source of another's study."""
    if type(bundle.spec.data) is not type(study.spec.data):
        raise DataError("they read different kinds of source.")
    spec = bundle.spec.changed(data=study.spec.data)
    if bundle.model.plan == study.dataset.plan and all(
        getattr(spec, key) == getattr(study.spec, key) for key in ("cohort", "concepts", "outcome")
    ):
        return study
    return open_site(bundle.model.plan, spec, settings)


def history_of(study: Study, training: Training, settings: Settings) -> History:
    """Approval reads `auroc_minus`, since by then another version may be the champion."""
    registry, history = Registry(settings), History()
    versions = [v for v in registry.versions() if v.name == study.spec.name]
    latest = sorted((v.number for v in versions if v.status != "rejected"), reverse=True)
    for version in versions:
        if not (version.aliases or version.number in latest[:_MAX_OTHERS]):
            continue
        try:
            bundle, held = registry.load(version), training.test_predictions
            own = in_same_data(bundle, study, settings)
            risks = stored_version(version, bundle).beside(study, held.rows, own, settings)
        except RiskopsError as error:
            if CHAMPION in version.aliases:
                message = f"It cannot be compared with the champion, {version}: {error}"
                history.findings.append(Finding.of(FindingCode.CHAMPION_NOT_COMPARED, message))
        else:
            _add_comparison(history, study, held, version, bundle.spec, risks)
    if training.holdout:
        history.holdout_uses = 1 + earlier_holdout_uses(
            study.dataset, training.holdout.rows, settings
        )
        if history.holdout_uses > 1:
            message = (
                f"This holdout has now been used {history.holdout_uses} times. Each choice that is "
                "made on its figures makes them more optimistic."
            )
            history.findings.append(Finding.of(FindingCode.HOLDOUT_REUSED, message))
    return history


def _add_comparison(
    history: History,
    study: Study,
    held: HeldOut,
    version: Version,
    spec: Spec,
    risks: BaselineValues,
) -> None:
    p = study.predictions(held, {}, (risks,))[~np.isnan(risks.risk)]
    if CHAMPION not in version.aliases:
        difference = p.performance.minus(p.performance_of(p.baselines[0])).get("auroc")
    else:
        paired = overall(p)
        shared = {key: getattr(paired, key) for key in PairedMetrics.model_fields}
        if is_small(len(held.rows) - len(p.risk)):
            shared |= {"rows": None, "events": None}
        history.champion = ChampionComparison(version=version.number, **shared)
        difference = paired.difference.get("auroc")
        history.findings += worse_than_champion(difference, study.spec, spec, str(version))
    if difference:
        history.auroc_minus[version.digest] = difference
