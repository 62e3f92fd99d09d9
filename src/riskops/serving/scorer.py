"""A loaded version, as the endpoint and the batch both use it."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from riskops.cohort import Rows
from riskops.cohort.table import TableDefinition
from riskops.evidence.profile import MISSING
from riskops.model.risk_model import Scores
from riskops.registry.bundle import Bundle
from riskops.registry.store import Version
from riskops.serving.record_requests import RecordRequests
from riskops.serving.table_requests import TableRequests

_USUALLY_MISSING = 0.2


class Scorer:
    """Making one loads the model, and so checks it against its stored risks."""

    def __init__(self, version: Version, bundle: Bundle) -> None:
        self.version, self.bundle, self.model = version, bundle, bundle.model
        shares = {feature.name: feature.shares[MISSING] for feature in bundle.profile.features}
        names = self.model.encoding.dense_names
        self._usual = np.array([shares.get(name, 1) <= _USUALLY_MISSING for name in names], bool)
        self._most_gaps = max(int(self._usual.sum()) // 3, 1)
        self.reads_table = isinstance(self.model.definition, TableDefinition)

    @cached_property
    def requests(self) -> TableRequests | RecordRequests:
        definition = self.model.definition
        if isinstance(definition, TableDefinition):
            return TableRequests(definition)
        return RecordRequests(definition)

    def score(self, rows: Rows) -> Scores:
        scores = self.model.score(rows)
        gappy = (np.isnan(scores.matrix.dense) & self._usual).sum(axis=1) > self._most_gaps
        if not gappy.any():
            return scores
        message = "Too many values are missing: over a third of those that are usually present"
        return replace(scores, warnings=[(gappy, message), *scores.warnings])
