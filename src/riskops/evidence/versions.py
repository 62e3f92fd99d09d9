"""A registered version's risks for a study's rows, never from its fit to those rows."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from riskops.cohort import Dataset
from riskops.core.arrays import Floats, Ints
from riskops.core.errors import DataError
from riskops.core.findings import FindingCode
from riskops.core.masking import SMALLEST_COUNT
from riskops.core.settings import Settings
from riskops.evidence.predictions import BaselineValues, has_enough_events
from riskops.evidence.study import Study
from riskops.model import RiskModel
from riskops.training.fitted_rows import FittedRows
from riskops.training.store import are_same_cases, stored_risks

_MAX_OTHER_OUTCOMES = 0.02
"""Of the events. A refreshed source corrects a few outcomes without changing what they mean."""


@dataclass(frozen=True)
class StoredVersion:
    title: str
    model: RiskModel
    lineage: tuple[str, ...]
    disagreement: float

    def risks(self, own: Dataset, settings: Settings) -> tuple[Floats, float]:
        """For rows that its own plan built, and the disagreement of the models behind them.

        A row that it was fitted to gets its held-out risk, or NaN if it never had one.
        """
        fitted_rows = FittedRows(own.plan, settings)
        if not all(map(fitted_rows.is_saved, self.lineage)):
            raise DataError(f"{self.title}'s held-out risks are not in this private store.")
        if any(finding.code == FindingCode.COLUMN_ABSENT for finding in own.findings):
            raise DataError(f"the data lacks some of {self.title}'s inputs.")
        held, was_case = stored_risks(self.lineage[-1], own.rows, settings)
        is_fitted = fitted_rows.contains(own.rows, self.lineage)
        # A row keeps its id when a value is corrected, but another site may use the same ids.
        has_id = ~np.isnan(held)
        if are_same_cases(own.outcomes.event[has_id], was_case[has_id]):
            is_fitted |= has_id
        risk, new = np.where(is_fitted, held, np.nan), np.flatnonzero(~is_fitted)
        if len(new):
            rows = own.rows.take(new)
            if fitted_rows.overlap(rows, self.lineage) * len(new) >= SMALLEST_COUNT:
                raise DataError(
                    f"{self.title} was fitted to some of these rows under other ids, so its "
                    "held-out risks cannot be found. Name the rows with `data.id`."
                )
            risk[new] = self.model.risk(rows)
        return risk, self.disagreement * float(is_fitted.mean())

    def beside(self, study: Study, rows: Ints, own: Study, settings: Settings) -> BaselineValues:
        """As a baseline for some of a study's rows. `own` is its cohort in the same data.

        Raises:
            DataError: The two cannot be compared. The message says why.
        """
        mine, theirs = own.dataset, study.dataset
        at = np.arange(len(theirs))
        if not mine.rows.keys.equals(theirs.rows.keys):
            if any(pc.count_distinct(d.rows.keys).as_py() < len(d) for d in (mine, theirs)):
                raise DataError("their cohorts differ, and `data.id` does not tell the rows apart.")
            at = pc.index_in(theirs.rows.keys, mine.rows.keys).fill_null(-1).to_numpy()
        shared = at >= 0
        status, other = theirs.outcomes.status[shared], mine.outcomes.status[at[shared]]
        most = _MAX_OTHER_OUTCOMES * theirs.outcomes.event[shared].sum()
        if own.spec.outcome.window != study.spec.outcome.window or (status != other).sum() > most:
            raise DataError("their outcomes differ.")
        risk, disagreement = self.risks(mine, settings)
        risk = np.where(shared, risk[at], np.nan)[rows]
        if not has_enough_events(theirs.outcomes.event[np.unique(rows[~np.isnan(risk)])]):
            raise DataError(f"too few of the rows have a held-out risk from {self.title}.")
        return BaselineValues(self.title, risk, risk, disagreement=disagreement)
