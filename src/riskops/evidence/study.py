"""A cohort with all that a spec asks of its evidence, checked before any model is fitted."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskops.cohort import Dataset, Rows, builder_for
from riskops.cohort.plan import MISSING_LEVEL
from riskops.core.arrays import Floats, Ints
from riskops.core.documents import KeyPath
from riskops.core.errors import DataError, SpecError
from riskops.core.names import name_key
from riskops.core.settings import Settings
from riskops.core.timestamps import DAY
from riskops.evidence.assess import MAX_LEVELS, assess, overall
from riskops.evidence.curves import Plots, compute_plots
from riskops.evidence.evidence import Evidence
from riskops.evidence.predictions import BaselineValues, Flags, Levels, Predictions
from riskops.evidence.risk_groups import RiskGroupData, assess_groups
from riskops.model.cutoffs import Cutoff
from riskops.sources.tables.raw import Tabular
from riskops.spec import Spec
from riskops.spec.analyses import MAIN_OUTCOME
from riskops.spec.validation import BY_TIME
from riskops.stats.outcomes import Outcomes
from riskops.stats.sample import Sample
from riskops.stats.smooth import quantile_groups
from riskops.training.horizons import horizon_times
from riskops.training.results import HeldOut
from riskops.training.samples import sample_of

_MIN_PERIODS = 3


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

    def sample(self, rows: Ints, risks: Iterable[Floats] = ()) -> Sample:
        """`risks` are those that will be judged on it."""
        sample = sample_of(self.dataset, rows, risks)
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
        return self.evaluate_against(held, cutoffs, self.baselines(held))

    def evaluate_against(
        self, held: HeldOut, cutoffs: dict[str, Cutoff], baselines: tuple[BaselineValues, ...]
    ) -> Evaluation:
        p = self.predictions(held, cutoffs, baselines)
        once, rows = p.once, held.rows[held.repeat == 0]
        group = quantile_groups(once.risk, self.spec.analyses.risk_groups, once.sample.sampling)
        groups = {MAIN_OUTCOME: RiskGroupData(once.sample, group, self.covariates[rows])}
        for name, (positions, outcomes) in self.others.items():
            if (known := positions[rows] >= 0).any():
                its_own = outcomes[positions[rows[known]]]
                sample = replace(once.sample[known], outcomes=its_own, augmented=None)
                groups[name] = RiskGroupData(sample, group[known], self.covariates[rows[known]])
        found = evaluate_predictions(p, groups)
        horizons = {name: self._by_horizon(held, baselines, name) for name in held.horizons}
        return replace(found, evidence=found.evidence.model_copy(update={"horizons": horizons}))

    def _by_horizon(
        self, held: HeldOut, baselines: tuple[BaselineValues, ...], name: str
    ) -> Evidence:
        """A baseline's risks are for the whole window, so here it only ranks."""
        risk, time = held.horizons[name], horizon_times(self.spec, self.dataset)[name]
        sample = sample_of(self.dataset, held.rows, [risk, *(b.risk for b in baselines)], time)
        if self.weights is not None:
            sample = replace(sample, sampling=self.weights[held.rows])
        ranking = tuple(replace(b, risk=np.full(len(risk), np.nan)) for b in baselines)
        p = Predictions(sample, risk, held.repeat, ranking, disagreement=held.disagreement)
        return overall(p)

    def unscored(self) -> dict[str, dict[str, int]]:
        """For each clinical score, the rows to which it does not apply, by the first reason."""
        values, found = self.dataset.rows.values, {}
        for baseline in self.dataset.plan.baselines:
            if (column := f"{baseline.column}.reason") in values.column_names:
                reasons = pc.value_counts(values[column].drop_null()).to_pylist()
                reasons.sort(key=lambda line: -line["counts"])
                found[baseline.name] = {line["values"]: line["counts"] for line in reasons}
        return found

    def baselines(self, held: HeldOut) -> tuple[BaselineValues, ...]:
        values = self.dataset.rows.values
        return tuple(
            BaselineValues(b.name, b.read(values)[held.rows], held.baseline_risks[b.name])
            for b in self.dataset.plan.baselines
        )

    def predictions(
        self, held: HeldOut, cutoffs: dict[str, Cutoff], baselines: tuple[BaselineValues, ...]
    ) -> Predictions:
        dataset, rows = self.dataset, held.rows
        values, plan = dataset.rows.values, dataset.plan
        return Predictions(
            sample=self.sample(rows, [held.risk, *(b.risk for b in baselines)]),
            risk=held.risk,
            repeat=held.repeat,
            baselines=baselines,
            flags={n: Flags(held.flags[n], cut.risk, cut.below) for n, cut in cutoffs.items()},
            subgroups={g.name: Levels.of(g.read(values))[rows] for g in plan.subgroups},
            parts={name: part[rows] for name, part in dataset.parts.items()},
            stays=self._rescored(held),
            sites=self.sites(rows),
            periods=self.periods(rows),
            disagreement=held.disagreement,
        )

    def sites(self, rows: Ints) -> Levels | None:
        """The levels of `folds_by`, if the data has that variable."""
        name, variables = self.spec.validation.folds_by or BY_TIME, self.dataset.variables
        found = [column for column in variables.column_names if name_key(column) == name_key(name)]
        if name == BY_TIME or not found:
            return None
        return Levels.of(variables[found[0]].cast(pa.string()).fill_null(MISSING_LEVEL))[rows]

    def periods(self, rows: Ints) -> Levels | None:
        """Calendar years; or quarters, or else months, if there would be fewer than three."""
        times = self.dataset.rows.index_time.take(rows)
        if times.null_count:
            return None
        month = times.to_numpy(zero_copy_only=False).astype("datetime64[M]").astype(np.int64)
        length = next((n for n in (12, 3) if len(np.unique(month // n)) >= _MIN_PERIODS), 1)
        starts, codes = np.unique(month // length * length, return_inverse=True)
        parts = {12: "", 3: "-Q{quarter}", 1: "-{month:02}"}[length]
        names = (
            f"{1970 + m // 12}{parts.format(quarter=m % 12 // 3 + 1, month=m % 12 + 1)}"
            for m in starts.tolist()
        )
        return Levels(tuple(names), codes)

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
