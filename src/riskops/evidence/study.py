"""A cohort with all that a spec asks of its evidence, checked before any model is fitted."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskops.cohort import Dataset, Rows, builder_for
from riskops.core.arrays import Floats, Ints
from riskops.core.documents import KeyPath
from riskops.core.errors import DataError, SpecError
from riskops.core.settings import Settings
from riskops.core.timestamps import DAY
from riskops.evidence.assess import MAX_LEVELS, assess
from riskops.evidence.curves import Plots, compute_plots
from riskops.evidence.evidence import Evidence
from riskops.evidence.predictions import BaselineValues, Flags, Levels, Predictions
from riskops.evidence.risk_groups import RiskGroupData, assess_groups
from riskops.model.cutoffs import Cutoff
from riskops.sources.tables.raw import Tabular
from riskops.spec import Spec
from riskops.spec.analyses import MAIN_OUTCOME
from riskops.stats.outcomes import Outcomes
from riskops.stats.sample import Sample
from riskops.stats.smooth import quantile_groups
from riskops.training.results import HeldOut


@dataclass(frozen=True)
class Evaluation:
    evidence: Evidence
    plots: Plots | None
    """None if there are too few events for any metric."""


def evaluate_predictions(p: Predictions, groups: dict[str, RiskGroupData]) -> Evaluation:
    evidence = assess(p)
    if not evidence.model:
        return Evaluation(evidence, None)
    risk_groups = {name: assess_groups(grouped) for name, grouped in groups.items()}
    return Evaluation(
        evidence.model_copy(update={"risk_groups": risk_groups}), compute_plots(p, groups)
    )


@dataclass(frozen=True)
class Study:
    spec: Spec
    dataset: Dataset
    covariates: Floats
    stays: Ints
    others: dict[str, tuple[Ints, Outcomes]]
    """For each other outcome, where each row stands in it, or -1 if its outcome is unknown."""
    weights: Floats | None = None
    """Each row's weight, at a site that is matched to the development cohort."""

    @classmethod
    def of(
        cls, spec: Spec, dataset: Dataset, settings: Settings, data: "Tabular | None" = None
    ) -> Self:
        """`data` is where the dataset came from, if not from the spec."""
        analyses, stays = spec.analyses, dataset.rows.patients
        if spec.prevalence and (dataset.outcomes.timed or dataset.outcomes.censored.any()):
            message = "A prevalence needs a binary outcome that is known for every row."
            raise SpecError([spec.problem(["prevalence"], message)])
        terms = [
            _terms(dataset.variable(name, spec, ("analyses", "adjust_for", i)))
            for i, name in enumerate(analyses.adjust_for)
        ]
        if analyses.stay:
            labels = dataset.variable(analyses.stay, spec, ("analyses", "stay")).cast(pa.string())
            stays = Levels.of(labels.fill_null("")).codes * np.int64(len(stays)) + stays
        others = {}
        for name, outcome in analyses.other_outcomes.items():
            builder = builder_for(dataset.plan, settings)
            other = builder.outcomes(spec.model_copy(update={"outcome": outcome}), data)
            found = pc.index_in(_keys(dataset.rows), _keys(other.rows)).fill_null(-1)
            others[name] = found.to_numpy(), other.outcomes
        return cls(spec, dataset, np.hstack([np.empty((len(dataset), 0)), *terms]), stays, others)

    def sample(self, rows: Ints) -> Sample:
        sample = Sample.of(self.dataset.outcomes[rows], self.dataset.rows.patients[rows])
        if self.weights is not None:
            return replace(sample, sampling=self.weights[rows])
        if self.spec.prevalence is None:
            return sample
        true, sampled = self.spec.prevalence, sample.event.mean()
        weights = np.where(sample.event, true / sampled, (1 - true) / (1 - sampled))
        return replace(sample, sampling=weights)

    def strata(self, path: KeyPath, names: tuple[str, ...]) -> pa.ChunkedArray:
        """A label for each row's outcome and levels of some variables."""
        levels = [self.dataset.variable(name, self.spec, path) for name in names]
        parts = [pa.chunked_array([self.dataset.outcomes.event]), *levels]
        return pc.binary_join_element_wise(*(p.cast(pa.string()).fill_null("") for p in parts), "|")

    def evaluate(self, held: HeldOut, cutoffs: dict[str, Cutoff]) -> Evaluation:
        p = self._predictions(held, cutoffs)
        once, rows = p.once, held.rows[held.repeat == 0]
        group = quantile_groups(once.risk, self.spec.analyses.risk_groups, once.sample.sampling)
        groups = {MAIN_OUTCOME: RiskGroupData(once.sample, group, self.covariates[rows])}
        for name, (positions, outcomes) in self.others.items():
            if (known := positions[rows] >= 0).any():
                sample = replace(once.sample[known], outcomes=outcomes[positions[rows[known]]])
                groups[name] = RiskGroupData(sample, group[known], self.covariates[rows[known]])
        return evaluate_predictions(p, groups)

    def unscored(self) -> dict[str, dict[str, int]]:
        """For each clinical score, the rows to which it does not apply, by the first reason."""
        values, found = self.dataset.rows.values, {}
        for baseline in self.dataset.plan.baselines:
            if (column := f"{baseline.column}.reason") in values.column_names:
                reasons = pc.value_counts(values[column].drop_null()).to_pylist()
                reasons.sort(key=lambda line: -line["counts"])
                found[baseline.name] = {line["values"]: line["counts"] for line in reasons}
        return found

    def _predictions(self, held: HeldOut, cutoffs: dict[str, Cutoff]) -> Predictions:
        dataset, rows = self.dataset, held.rows
        values, plan = dataset.rows.values, dataset.plan
        return Predictions(
            sample=self.sample(rows),
            risk=held.risk,
            repeat=held.repeat,
            baselines=tuple(
                BaselineValues(b.name, b.read(values)[rows], held.baseline_risks[b.name])
                for b in plan.baselines
            ),
            flags={n: Flags(held.flags[n], cut.risk, cut.below) for n, cut in cutoffs.items()},
            subgroups={g.name: Levels.of(g.read(values))[rows] for g in plan.subgroups},
            parts={name: part[rows] for name, part in dataset.parts.items()},
            stays=self._rescored(held),
        )

    def _rescored(self, held: HeldOut) -> tuple[Ints, Floats] | None:
        times = self.dataset.rows.index_time
        index = self.spec.cohort.index
        if index and not (index.every or self.spec.analyses.stay):
            return None  # Each row is an episode of its own.
        if times.null_count or self.spec.prevalence or len(np.unique(self.stays)) == len(times):
            return None
        day = times.cast(pa.timestamp("us")).cast(pa.int64()).to_numpy() / DAY
        return self.stays[held.rows] * (held.repeat.max() + 1) + held.repeat, day[held.rows]


def _terms(values: pa.ChunkedArray) -> Floats:
    """A number, standardised, with a term for its absence; or a term for each common level."""
    if pa.types.is_string(values.type) or pa.types.is_timestamp(values.type):
        codes = Levels.of(values.cast(pa.string()).fill_null("")).codes
        commonest = np.argsort(-np.bincount(codes), kind="stable")[1:MAX_LEVELS]
        return np.asarray(codes[:, None] == commonest, dtype=np.float64)
    numbers = values.cast(pa.float64()).to_numpy()
    absent = np.isnan(numbers)
    known = np.zeros(1) if absent.all() else numbers[~absent]
    return np.column_stack([np.nan_to_num((numbers - known.mean()) / (known.std() or 1)), absent])


def _keys(rows: Rows) -> pa.Array:
    keys = rows.keys
    if pc.count_distinct(keys).as_py() < len(keys):
        raise DataError("`other_outcomes` needs rows that `data.id` and `data.time` tell apart.")
    return keys
