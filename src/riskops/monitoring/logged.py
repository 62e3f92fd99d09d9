"""Logged predictions as rows again, and a block of them judged against their outcomes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from riskops.artifact.bundle import Bundle
from riskops.cohort import Rows
from riskops.cohort.plan import Membership
from riskops.core.arrays import Ints
from riskops.core.settings import Settings
from riskops.monitoring import outcomes
from riskops.monitoring.outcomes import SourceOutcomes
from riskops.prediction_log.changes import LogChanges
from riskops.training.fitted_rows import FittedRows


@dataclass(frozen=True)
class JudgedBlock:
    """Counts are of episodes in the cohort."""

    waiting: int = 0
    closed: int = 0
    early: int = 0
    in_training: int = 0
    overdue: int = 0
    next_closing: int | None = None
    days: list[tuple[Any, ...]] = field(default_factory=list)
    """The rows of a `DailySums`."""
    judged: pa.Table | None = None


@dataclass(frozen=True)
class BlockJudge:
    which: tuple[str, int]
    bundle: Bundle
    log: LogChanges
    now: datetime
    """On the clock of the index times."""
    source: SourceOutcomes | None
    settings: Settings

    def block(self, cursors: Sequence[int]) -> JudgedBlock:
        log = self.log.entries(self.which, cursors)
        log = in_cohort(log.filter(log["judged"]))
        if not len(log):
            return JudgedBlock()
        spec, plan, times = (
            self.bundle.spec.outcome,
            self.bundle.model.plan,
            log["index_time"].to_numpy(),
        )
        closed = outcomes.has_closed(times, spec, self.now)
        rows, observed = logged_rows(log, self.bundle), outcomes.observed_in_log(log, spec)
        early, interim = ~observed.eligible, outcomes.is_interim(log, observed, spec)
        # Such a patient is lost to follow-up only once the final word has had time to come.
        final_at = times + np.timedelta64(spec.window + self.bundle.spec.monitoring.outcome_delay)
        awaited = interim & (final_at > np.datetime64(self.now))
        observed = replace(observed, arrived=observed.arrived & ~awaited)
        if self.source:
            in_source = self.source.observed(rows)
            was_interim, interim = interim, interim & ~in_source.arrived
            observed = replace(observed, arrived=observed.arrived & (interim | ~was_interim))
            observed = observed.filled_from(in_source)
        in_training = FittedRows(plan, self.settings).contains(rows, self.bundle.lineage)
        observed = replace(observed, eligible=~early & ~in_training)
        due, judged = outcomes.evaluable(times, closed, observed, interim)
        table = outcomes.judged_table(
            judged,
            observed,
            {"cursor": log["cursor"], "patient": patient_hashes(log)}
            | {name: log[name] for name in ("index_time", "risk")}
            | {"treated": log["treated"].fill_null(False)},
            {b.name: log["baseline"] for b in plan.baselines[:1]} | self._challengers(log),
            {g.name: pc.struct_field(log["subgroups"], [g.name]) for g in plan.subgroups},
        )
        own, risk, cases = observed.outcomes[judged], log["risk"].to_numpy(), np.zeros(len(log))
        cases[judged] = own.weights() * own.event
        is_judged = np.isin(np.arange(len(log)), judged)
        terms = (
            due,
            due & observed.arrived,
            is_judged,
            cases,
            risk * is_judged,
            (cases - risk * is_judged) ** 2,
        )
        days, place = np.unique(times[due].astype("M8[D]").astype(np.int64), return_inverse=True)
        sums = (np.bincount(place, each[due], len(days)).astype(float).tolist() for each in terms)
        closings = np.append(times[~closed] + np.timedelta64(spec.window), final_at[awaited])
        return JudgedBlock(
            waiting=int((~closed).sum()),
            closed=int(closed.sum()),
            early=int((early & closed).sum()),
            in_training=int((in_training & observed.arrived).sum()),
            overdue=int((due & ~observed.arrived).sum()),
            next_closing=int(closings.min().astype(np.int64)) if len(closings) else None,
            days=list(zip(days.tolist(), *sums, strict=True)),
            judged=table if len(table) else None,
        )

    def _challengers(self, log: pa.Table) -> dict[str, pa.Array]:
        keys = log["prediction_id"].to_pylist()
        risks: dict[int, dict[str, float]] = defaultdict(dict)
        for version, key, risk in self.log.challenger_risks(keys):
            risks[version][key] = risk
        return {
            f"challenger {self.which[0]}/{version}": pa.array(map(own.get, keys), pa.float64())
            for version, own in risks.items()
        }


def in_cohort(log: pa.Table) -> pa.Table:
    return log.filter(log["in_cohort"].fill_null(True))


def patient_hashes(log: pa.Table) -> Ints:
    """A number that a patient has at every check."""
    who = pc.coalesce(log["subject"], log["id"], log["prediction_id"]).to_numpy()
    return np.asarray(pd.util.hash_array(who) >> np.uint64(16), np.int64)


def logged_rows(log: pa.Table, bundle: Bundle) -> Rows:
    encoding, sparse = bundle.model.encoding, None
    columns = {name: pc.struct_field(log["variables"], [name]) for name in encoding.dense_names}
    if encoding.sparse:
        cells = log["sparse"].combine_chunks()
        places = outcomes.find(cells.keys, pa.array(encoding.sparse))
        layout = (cells.items.to_numpy(), places, cells.offsets.to_numpy())
        sparse = csr_array(layout, shape=(len(log), len(encoding.sparse)))
    who = (log[name].combine_chunks() for name in ("id", "subject", "index_time"))
    member = Membership(pa.nulls(len(log), pa.string()), log["in_cohort"].combine_chunks())
    id_, subject, time = who
    return Rows(id_, subject, time, pa.table(columns or {"": id_}), member, sparse)
