"""The rows to check, and how to take them from a file or the spec's source."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Self

import numpy as np
import pyarrow as pa

from riskops.artifact.bundle import Bundle
from riskops.cohort import Rows, builder_for
from riskops.cohort.attrition import Exclusion
from riskops.core.arrays import Floats, Ints
from riskops.core.errors import SpecError
from riskops.core.masking import masked, show_count
from riskops.core.settings import Settings
from riskops.monitoring import outcomes
from riskops.monitoring.blindness import check_cohort
from riskops.monitoring.check_result import CheckResult
from riskops.monitoring.outcomes import ObservedOutcomes, OutcomeProgress
from riskops.monitoring.periods import CalibrationPeriod
from riskops.sources.tables.raw import Tabular
from riskops.spec import Spec
from riskops.stats.outcomes import Outcomes
from riskops.training.fitted_rows import FittedRows

IN_TRAINING = "Calibration is not judged on the rows that the model was fitted to."


@dataclass(frozen=True)
class Window:
    """Drift is checked on the recent `rows` within the cohort, and calibration on the `judged`."""

    rows: Rows | None
    risk: Floats
    patients: Ints
    cursors: Ints
    comparators: dict[str, bool]
    """The baseline and the challenger, and whether each is a risk."""
    judged: pa.Table | None = None
    """As `outcomes.judged_table` makes it, in order of time."""
    progress: OutcomeProgress = field(default_factory=OutcomeProgress)
    periods: tuple[CalibrationPeriod, ...] = ()
    checks: tuple[CheckResult, ...] = ()
    """Of whether the monitor can see what it should."""
    notes: tuple[str, ...] = ()

    @classmethod
    def empty(cls, bundle: Bundle) -> Self:
        baseline = {each.name: each.is_risk for each in bundle.model.plan.baselines[:1]}
        return cls(None, np.empty(0), np.empty(0, np.int64), np.empty(0, np.int64), baseline)


def window_from_data(
    data: "Tabular | None", bundle: Bundle, now: datetime, settings: Settings
) -> Window:
    """Without `data`, the spec's own source, from after the rows that the model was fitted to."""
    spec, model, plan = without_development_limits(bundle.spec), bundle.model, bundle.model.plan
    builder, fitted = builder_for(plan.at(spec.data), settings), FittedRows(plan, settings)
    rows = Rows.joined(builder.read(data))
    inside = np.flatnonzero(rows.membership.in_cohort.fill_null(True))
    cohort = check_cohort(len(inside), len(rows), len(np.unique(rows.patients)), None, None)
    rows = rows.take(inside)
    no_rows, times = np.zeros(len(rows), dtype=bool), rows.index_time.to_numpy(zero_copy_only=False)
    in_training = fitted.contains(rows, bundle.lineage)
    observed, notes = ObservedOutcomes(Outcomes.binary(no_rows), no_rows, ~no_rows), []
    try:
        dataset = builder.dataset(spec, data)
    except SpecError:
        notes.append("The data lacks a column that the outcome needs.")
    else:
        observed = outcomes.observed_in_dataset(
            dataset, outcomes.find(rows.keys, dataset.rows.keys)
        )
        if not fitted.is_saved(bundle.digest):
            as_trained = dataset
            if spec != bundle.spec:
                as_trained = builder.dataset(bundle.spec, data)
            if as_trained.fingerprint == bundle.record.data_fingerprint:
                in_training = outcomes.find(rows.keys, as_trained.rows.keys) >= 0
        if "uncorrected_sampling" in dataset.marks:
            observed = replace(observed, eligible=no_rows)
            notes.append("Calibration is not judged on a case-control sample.")
        elif not any(step.code == Exclusion.OUTCOME_UNKNOWN for step in dataset.attrition):
            observed = replace(observed, eligible=observed.arrived)
        notes += [IN_TRAINING] * bool(in_training.any())
    recent = ~no_rows if data is not None else ~in_training
    if data is None and in_training.any():
        recent &= ~(times <= times[in_training].max())
    if len(rows) and not rows.index_time.null_count and _favours_early_cases(spec):
        now = min(now, times.max().item())
    closed, judged = outcomes.has_closed(times, spec.outcome, now), recent & ~in_training
    if observed.eligible.any() and (left := int((closed & judged & ~observed.eligible).sum())):
        notes.append(
            f"{show_count(left)} rows are not judged, because the spec's rules for the outcome "
            "and for follow-up leave them out."
        )
    observed = replace(observed, eligible=observed.eligible & judged)
    due, chosen = outcomes.evaluable(times, closed, observed)
    risk, new = model.risk(rows) if len(rows) else np.empty(0), np.flatnonzero(recent)
    return replace(
        Window.empty(bundle),
        rows=rows.take(new) if len(new) else None,
        risk=risk[new],
        patients=rows.patients[new],
        cursors=new,
        judged=outcomes.judged_table(
            chosen,
            observed,
            {
                "patient": rows.patients,
                "index_time": rows.index_time,
                "risk": risk,
                "treated": no_rows,
            },
            {b.name: b.read(rows.values) for b in plan.baselines[:1]},
            {g.name: g.read(rows.values) for g in plan.subgroups},
        ),
        progress=OutcomeProgress(
            judged=masked(len(chosen)),
            waiting=masked(int((~closed).sum())),
            overdue=masked(int((due & ~observed.arrived).sum())),
            held_back=masked(int((due & observed.arrived).sum()) - len(chosen)),
        ),
        checks=(cohort,) * (data is not None),
        notes=tuple(notes),
    )


def _favours_early_cases(spec: Spec) -> bool:
    """Under these rules, only windows that closed before the data ends can be judged."""
    return spec.outcome.incomplete_follow_up in ("exclude_non_cases", "negative")


def without_development_limits(spec: Spec) -> Spec:
    cohort = spec.cohort.model_copy(update={"development_only": {}})
    return spec.model_copy(update={"data": spec.data.up_to_date(), "cohort": cohort})
