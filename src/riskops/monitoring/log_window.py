"""A window of the prediction log: its new rows, and the outcomes so far."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa

from riskops.artifact.bundle import Bundle
from riskops.core.clock import utc_now
from riskops.core.errors import RiskopsError
from riskops.core.masking import show_count
from riskops.core.settings import Settings
from riskops.core.timestamps import to_local
from riskops.monitoring.blindness import check_cohort, check_overdue
from riskops.monitoring.change_point import change_point
from riskops.monitoring.check_result import CheckResult
from riskops.monitoring.database import ALERT_SCHEMA
from riskops.monitoring.history import VersionHistory
from riskops.monitoring.logged import BlockJudge, in_cohort, logged_rows, patient_hashes
from riskops.monitoring.outcomes import SourceOutcomes
from riskops.monitoring.window import IN_TRAINING, Window, without_development_limits
from riskops.prediction_log import PredictionLog
from riskops.prediction_log.database import open_database
from riskops.registry.client import Version

MAX_WINDOW_ROWS = 20_000
_LOCK_SECONDS = 3600


@dataclass(frozen=True)
class LogReader:
    """One version's log, with its history brought up to date."""

    which: tuple[str, int]
    bundle: Bundle
    log: PredictionLog
    history: VersionHistory
    now: datetime
    """On the clock of the index times."""
    source_check: CheckResult | None

    def new_entries(self, after: int) -> pa.Table:
        """The latest predictions past a cursor that are not void, and each episode only once."""
        cursors = self.history.cursors_after(after, MAX_WINDOW_ROWS)
        log = self.log.changes.entries(self.which, cursors)
        kept = np.flatnonzero(~log["voided"].to_numpy())
        last = dict(zip(log["episode"].take(kept).to_pylist(), kept.tolist(), strict=True))
        return log.take(np.array(sorted(last.values()), np.int64)).sort_by("index_time")

    def window(
        self, entries: pa.Table, challenger: Version | None, share_in_cohort: float | None
    ) -> Window:
        spec, history, inside = self.bundle.spec, self.history, in_cohort(entries)
        days = history.days()
        progress, early, in_training = history.progress(days)
        notes = [*map(str, self.log.voids(self.which[0])), *[IN_TRAINING] * bool(in_training)]
        if early:
            notes.append(
                f"{show_count(early)} predictions are not judged, because the event is dated "
                "before the outcome window opens. A date without a time of day means its midnight."
            )
        checks = [*filter(None, [self.source_check]), _cohort(entries, share_in_cohort)]
        if spec.monitoring.outcomes != "none":
            allowed = spec.outcome.window + spec.monitoring.outcome_delay
            checks.append(check_overdue(days, self.now, allowed))
        empty = Window.empty(self.bundle)
        return replace(
            empty,
            rows=logged_rows(inside, self.bundle) if len(inside) else None,
            risk=inside["risk"].to_numpy(),
            patients=patient_hashes(inside),
            cursors=inside["cursor"].to_numpy(),
            judged=history.recent_judged(),
            progress=progress,
            comparators=empty.comparators
            | ({f"challenger {challenger}": True} if challenger else {}),
            periods=tuple(history.periods(days)),
            checks=tuple(checks),
            notes=tuple(notes),
        )


@contextmanager
def reading_log(
    version: Version, bundle: Bundle, is_champion: bool, settings: Settings
) -> Iterator[LogReader]:
    """Holds the model's lock, so that two monitors never check it at once."""
    which = (version.name, version.number)
    with (
        closing(PredictionLog(settings)) as log,
        closing(open_database(ALERT_SCHEMA, settings)) as database,
        database.lock(version.name, _LOCK_SECONDS),
    ):
        now = to_local(utc_now().replace(tzinfo=UTC), bundle.model.plan.time_zone or "UTC")
        history, (source, check) = (
            VersionHistory(which, database, log.changes),
            _source(bundle, settings),
        )
        history.update(BlockJudge(which, bundle, log.changes, now, source, settings), is_champion)
        yield LogReader(which, bundle, log, history, now, check)


def _source(bundle: Bundle, settings: Settings) -> tuple[SourceOutcomes | None, CheckResult | None]:
    if bundle.spec.monitoring.outcomes != "source":
        return None, None
    check = CheckResult("source", "source", "outcomes", "ok", "The source was read.")
    try:
        spec = without_development_limits(bundle.spec)
        return SourceOutcomes(bundle.model.plan, spec, settings), check
    except RiskopsError as error:
        text = f"Outcomes could not be read from the source. {error}"
        return None, replace(check, state="alert", text=text, size=1)


def _cohort(entries: pa.Table, usual: float | None) -> CheckResult:
    inside, since = entries["in_cohort"].fill_null(True).to_numpy(), None
    if len(entries):
        since = entries["index_time"][change_point(inside - (usual or 1.0))].as_py()
    patients = len(np.unique(patient_hashes(entries)))
    return check_cohort(int(inside.sum()), len(entries), patients, usual, since)
