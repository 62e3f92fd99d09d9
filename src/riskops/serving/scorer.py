"""A loaded version, as the endpoint and the batch both use it."""

from dataclasses import replace

import numpy as np

from riskops.artifact.bundle import Bundle
from riskops.cohort import Rows, builder_for
from riskops.core.findings import FindingCode, RowFinding
from riskops.core.settings import Settings
from riskops.evidence.profile import MISSING
from riskops.model.risk_model import Scores
from riskops.registry.client import Version

_MAX_MISSING_SHARE = 0.2


class Scorer:
    """Making one loads the model, and so checks it against its stored risks."""

    def __init__(self, version: Version, bundle: Bundle, settings: Settings) -> None:
        self.version, self.bundle, self.model = version, bundle, bundle.model
        shares = {feature.name: feature.shares[MISSING] for feature in bundle.profile.features}
        names = self.model.encoding.dense_names
        self._usually_present = np.array(
            [shares.get(name, 1) <= _MAX_MISSING_SHARE for name in names], bool
        )
        self._max_missing = max(int(self._usually_present.sum()) // 3, 1)
        self.builder = builder_for(self.model.plan, settings)

    def score(self, rows: Rows) -> Scores:
        scores = self.model.score(rows)
        mostly_missing = (np.isnan(scores.matrix.dense) & self._usually_present).sum(
            axis=1
        ) > self._max_missing
        if not mostly_missing.any():
            return scores
        message = "Too many values are missing: over a third of those that are usually present"
        finding = RowFinding(mostly_missing, FindingCode.MOSTLY_MISSING, message)
        return replace(scores, findings=[finding, *scores.findings])
