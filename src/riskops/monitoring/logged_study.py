"""A version's judged predictions as a study, from which it can be recalibrated."""

from dataclasses import replace
from datetime import UTC, date, datetime, time

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskops.artifact.bundle import Bundle
from riskops.cohort import Dataset
from riskops.cohort.attrition import Attrition
from riskops.core.durations import DAY
from riskops.core.errors import DataError, RiskopsError
from riskops.core.settings import Settings
from riskops.evidence.study import Study
from riskops.monitoring.alerts import list_alerts
from riskops.monitoring.calibration import MAX_TREATED
from riskops.monitoring.database import opened
from riskops.monitoring.log_window import reading_log
from riskops.monitoring.logged import logged_rows
from riskops.monitoring.outcomes import find
from riskops.registry.client import Version
from riskops.stats.outcomes import Outcomes


def logged_study(
    version: Version, bundle: Bundle, since: date | str | None, settings: Settings
) -> Study:
    """The log keeps the features, the subgroups and the main baseline, so the study has no more."""
    try:
        start = datetime.combine(date.fromisoformat(str(since)), time()) if since else None
    except ValueError:
        raise RiskopsError("Write a day as year-month-day, such as 2025-03-01.") from None
    with reading_log(version, bundle, False, settings) as reader:
        if not (judged := reader.history.recent_judged(start)):
            raise DataError(
                f"No logged prediction of {version} can be judged{' from that day' * bool(since)}. "
                "Send outcomes, or give a site's data or the true prevalence."
            )
        log = reader.log.changes.entries(reader.which, judged["cursor"].to_pylist())
    judged = judged.take(find(log["cursor"], judged["cursor"].combine_chunks()))
    _require_sound_inputs(version, log["logged_at"], settings)
    if judged["treated"].to_numpy().mean() > MAX_TREATED:
        raise DataError(
            "Some of these patients were treated because of the flag. Risks that were fitted to "
            "their outcomes would be too low for those who need the treatment. Give data from "
            "patients whose care the model did not guide."
        )
    plan, rows = bundle.model.plan, logged_rows(log, bundle)
    baselines = tuple(
        b.model_copy(update={"column": "logged baseline"}) for b in plan.baselines[:1]
    )
    subgroups = tuple(
        g.model_copy(update={"column": f"logged subgroup {g.name}", "words": None})
        for g in plan.subgroups
    )
    values = rows.values.append_column("logged baseline", log["baseline"])
    for group in subgroups:
        values = values.append_column(group.column, pc.struct_field(log["subgroups"], [group.name]))
    subjects = pc.coalesce(rows.subject, rows.id, log["prediction_id"].combine_chunks())
    outcome = bundle.spec.outcome
    dataset = Dataset(
        plan=plan.model_copy(update={"baselines": baselines, "subgroups": subgroups}),
        rows=replace(rows, values=values, subject=subjects.cast(pa.string())),
        outcomes=Outcomes(
            judged["status"].to_numpy(),
            judged["time"].to_numpy(),
            outcome.window / DAY,
            outcome.type == "time_to_event",
        ),
        attrition=tuple(Attrition("Logged predictions that can be judged", len(rows)).steps),
        variables=rows.values,
    )
    spec = bundle.spec.model_copy(update={"prevalence": None})
    return Study(spec, dataset, np.empty((len(dataset), 0)), dataset.rows.patients, {})


def _require_sound_inputs(version: Version, logged_at: pa.ChunkedArray, settings: Settings) -> None:
    """What was logged in the day before a feed's alert opened was scored on that feed."""
    with opened(settings) as db:
        alerts = list_alerts(db, version.name, resolved=True)
    times = logged_at.cast(pa.int64()).to_numpy() / 1e6
    for alert in alerts:
        if alert.version == version.number and alert.kind in ("unit", "frozen") and alert.opened_at:
            before = alert.opened_at.replace(tzinfo=UTC).timestamp() - times
            if ((before >= 0) & (before <= DAY.total_seconds())).any():
                raise DataError(
                    f"Some of these predictions were made while `{alert.variable}` was faulty "
                    f"(alert {alert.id}, opened on {alert.opened_at:%Y-%m-%d}), and the new "
                    "version would learn that fault. Void them, or start after them with `--since`."
                )
