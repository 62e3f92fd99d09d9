"""The rows to check, from the prediction log, a file or the spec's source."""

from dataclasses import dataclass, field, replace
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from riskops.artifact.bundle import Bundle
from riskops.cohort import Rows, builder_for
from riskops.cohort.attrition import Exclusion
from riskops.cohort.plan import BaselineColumn, Membership
from riskops.core.arrays import Bools, Floats
from riskops.core.errors import RiskopsError, SpecError
from riskops.core.masking import show_count
from riskops.core.settings import Settings
from riskops.evidence.predictions import BaselineValues, Levels
from riskops.monitoring import outcomes
from riskops.monitoring.outcomes import ObservedOutcomes
from riskops.sources.tables.raw import Tabular
from riskops.spec import Spec
from riskops.stats.outcomes import Outcomes
from riskops.training.fitted_rows import FittedRows

_IN_TRAINING = "Calibration is not judged on the rows that the model was fitted to."


@dataclass(frozen=True)
class Window:
    """Rows within the cohort. Drift is checked on the `recent` ones, and outcomes on all."""

    rows: Rows
    risk: Floats
    recent: Bools
    closed: Bools
    observed: ObservedOutcomes
    treated: Bools
    comparators: tuple[BaselineValues, ...] = ()
    subgroups: dict[str, Levels] = field(default_factory=dict)
    since: datetime | None = None
    notes: tuple[str, ...] = ()


def in_cohort(log: pa.Table) -> pa.Table:
    return log.filter(log["in_cohort"].fill_null(True))


def window_from_log(
    log: pa.Table,
    bundle: Bundle,
    after: int,
    now: datetime,
    challengers: dict[str, pa.Table],
    settings: Settings,
) -> Window:
    """Predictions past the cursor `after` are the recent ones."""
    spec, plan = bundle.spec, bundle.model.plan
    rows, observed = _logged_rows(log, bundle), outcomes.observed_in_log(log, spec.outcome)
    notes = []
    if early := int((~observed.eligible).sum()):
        notes.append(
            f"{show_count(early)} predictions are not judged, because the event is dated before "
            "the outcome window opens. A date without a time of day means its midnight."
        )
    if spec.monitoring.outcomes == "source":
        try:
            builder = builder_for(plan, settings)
            dataset = builder.dataset(_without_development_limits(spec))
            place = outcomes.find_in_source(rows, dataset, builder)
            observed = observed.filled_from(outcomes.observed_in_dataset(dataset, place))
        except RiskopsError as error:
            notes.append(f"Outcomes could not be read from the source. {error}")
    in_training = FittedRows(plan, settings).contains(rows, bundle.lineage)
    comparators = [
        _baseline(b.name, log["baseline"].to_numpy(), b.is_risk) for b in _main_baseline(bundle)
    ]
    for name, theirs in challengers.items():
        ids = log["prediction_id"].combine_chunks(), theirs["champion_prediction_id"]
        risks = np.append(theirs["risk"].to_numpy(), np.nan)[outcomes.find(*ids)]
        comparators.append(_baseline(name, risks, is_risk=True))
    recent = log["cursor"].to_numpy() > after
    subjects = pc.coalesce(rows.subject, rows.id, log["prediction_id"].combine_chunks())
    return Window(
        rows=replace(rows, subject=subjects),
        risk=log["risk"].to_numpy(),
        recent=recent,
        closed=outcomes.has_closed(log["index_time"].to_numpy(), spec.outcome, now),
        observed=replace(observed, eligible=observed.eligible & ~in_training),
        treated=log["treated"].fill_null(False).to_numpy(),
        comparators=tuple(comparators),
        subgroups={
            g.name: Levels.of(pc.struct_field(log["subgroups"], [g.name])) for g in plan.subgroups
        },
        since=log["logged_at"].to_numpy()[recent].min().item() if recent.any() else None,
        notes=(*notes, *[_IN_TRAINING] * bool((in_training & observed.arrived).any())),
    )


def window_from_data(
    data: "Tabular | None", bundle: Bundle, now: datetime, settings: Settings
) -> Window:
    """Without `data`, the spec's own source, from after the rows that the model was fitted to."""
    spec, model, plan = _without_development_limits(bundle.spec), bundle.model, bundle.model.plan
    builder, fitted = builder_for(plan.at(spec.data), settings), FittedRows(plan, settings)
    rows = Rows.joined(builder.read(data))
    rows = rows.take(np.flatnonzero(rows.membership.in_cohort.fill_null(True)))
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
        notes += [_IN_TRAINING] * bool(in_training.any())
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
    return Window(
        rows=rows,
        risk=model.risk(rows) if len(rows) else np.empty(0),
        recent=recent,
        closed=closed,
        observed=replace(observed, eligible=observed.eligible & judged),
        treated=no_rows,
        comparators=tuple(
            _baseline(b.name, b.read(rows.values), b.is_risk) for b in _main_baseline(bundle)
        ),
        subgroups={g.name: Levels.of(g.read(rows.values)) for g in plan.subgroups},
        notes=tuple(notes),
    )


def _favours_early_cases(spec: Spec) -> bool:
    """Under these rules, only windows that closed before the data ends can be judged."""
    return spec.outcome.incomplete_follow_up in ("exclude_non_cases", "negative")


def _without_development_limits(spec: Spec) -> Spec:
    cohort = spec.cohort.model_copy(update={"development_only": {}})
    return spec.model_copy(update={"data": spec.data.up_to_date(), "cohort": cohort})


def _main_baseline(bundle: Bundle) -> tuple[BaselineColumn, ...]:
    return bundle.model.plan.baselines[:1]


def _baseline(name: str, points: Floats, is_risk: bool) -> BaselineValues:
    return BaselineValues(name, points, points if is_risk else np.full(len(points), np.nan))


def _logged_rows(log: pa.Table, bundle: Bundle) -> Rows:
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
