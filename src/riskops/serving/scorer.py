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

_USUALLY_MISSING = 0.2


class Scorer:
    """Making one loads the model, and so checks it against its stored risks."""

    def __init__(self, version: Version, bundle: Bundle, settings: Settings) -> None:
        self.version, self.bundle, self.model = version, bundle, bundle.model
        shares = {feature.name: feature.shares[MISSING] for feature in bundle.profile.features}
        names = self.model.encoding.dense_names
        self._usual = np.array([shares.get(name, 1) <= _USUALLY_MISSING for name in names], bool)
        self._max_gaps = max(int(self._usual.sum()) // 3, 1)
        self.builder = builder_for(self.model.plan, settings)

    def score(self, rows: Rows) -> Scores:
        scores = self.model.score(rows)
        gappy = (np.isnan(scores.matrix.dense) & self._usual).sum(axis=1) > self._max_gaps
        if not gappy.any():
            return scores
        message = "Too many values are missing: over a third of those that are usually present"
        finding = RowFinding(gappy, FindingCode.MOSTLY_MISSING, message)
        return replace(scores, findings=[finding, *scores.findings])
