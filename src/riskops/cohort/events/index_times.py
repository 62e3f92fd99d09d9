"""Index times, and what is known of the patient at each."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskops.cohort.events.plan import DEATH, EventsPlan, Tag
from riskops.cohort.events.tagged import TaggedEvents
from riskops.core.arrays import Bools, Floats, Ints
from riskops.core.errors import DataError
from riskops.core.settings import Settings
from riskops.core.timestamps import DAY, FOREVER, end_of, micros
from riskops.sources.engines.workspace import Workspace
from riskops.sources.loading import load_table
from riskops.spec.cohort import EventBoundary, Index

YEAR = 365.25 * DAY
OLDEST = 120
_YEAR_1900 = end_of(date(1900, 1, 1))
MAX_ROWS = 50_000_000
_ORDER = {"first": "origin", "last": "-origin"}


@dataclass(frozen=True)
class IndexTimes:
    """Patients at times, in a table with the columns that `locate` gives."""

    db: Workspace
    table: pa.Table

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, name: str) -> Ints:
        times: Ints = self.table[name].to_numpy()
        return times

    def take(self, rows: Ints) -> Self:
        return type(self)(self.db, self.table.take(rows))

    def with_column(self, name: str, values: Ints) -> Self:
        place = self.table.column_names.index(name)
        return type(self)(self.db, self.table.set_column(place, name, [values]))

    def slice(self, start: int, length: int) -> Self:
        return type(self)(self.db, self.table.slice(start, length))

    @cached_property
    def subject(self) -> pa.Array:
        return self.table["subject"].combine_chunks().cast(pa.string())

    @property
    def patients(self) -> Ints:
        """A number for each row's patient."""
        numbers: Ints = self.subject.dictionary_encode().indices.to_numpy().astype(np.int64)
        return numbers

    @property
    def index_time(self) -> pa.Array:
        return self.table["t"].combine_chunks().cast(pa.timestamp("us"))

    @property
    def id(self) -> pa.Array:
        stamp = pc.replace_substring_regex(
            self.index_time.cast(pa.string()), r" 23:59:59\.9{6}$|\.0{6}$", ""
        )
        return pc.binary_join_element_wise(self.subject, pc.replace_substring(stamp, " ", "T"), "@")

    @property
    def given(self) -> dict[str, pa.Array]:
        """The variables that all records give."""
        traits = {name: self.table[name] for name in ("sex", "race", "ethnicity")}
        age = pa.array(_age(self._birth, self["t"]), mask=~self._has_birth)
        return {"index_time": self.index_time, "age": age, **traits}

    @cached_property
    def _birth(self) -> Ints:
        """The index time, where none is on record."""
        births: Ints = pc.coalesce(self.table["birth"], self.table["t"]).to_numpy()
        return births

    @cached_property
    def has_impossible_birth(self) -> Bools:
        """A birth known only by its year is put in July, so a newborn's may follow the index."""
        years = (self["t"] - self._birth) / YEAR
        is_placeholder = (years > 105) & (np.abs(self._birth - _YEAR_1900) < YEAR)
        marks: Bools = (years < -1) | (years > OLDEST) | is_placeholder
        return marks

    @property
    def _has_birth(self) -> Bools:
        marks: Bools = self.table["birth"].is_valid().to_numpy() & ~self.has_impossible_birth
        return marks

    @cached_property
    def reach(self) -> str:
        """A relation of each `subject`'s `first_t` and `last_t`, and a time well `before_birth`."""
        before = pa.array(self._birth - 366 * DAY, mask=~self._has_birth)
        rows = self.table.select(["subject", "t"]).append_column("before", before)
        return f"""(SELECT subject, min(t) AS first_t, max(t) AS last_t,
            min("before") AS before_birth
            FROM {self.db.register("reach", rows)} GROUP BY subject)"""

    @cached_property
    def relation(self) -> str:
        """The name of a relation of `subject`, `t` and `row`."""
        rows = self.table.select(["subject", "t"]).append_column("row", [np.arange(len(self))])
        return self.db.register("index_times", rows)

    def first_of_each(self, among: Bools) -> Bools:
        """Marks each patient's earliest row among some rows. The rows are in order."""
        rows = np.flatnonzero(among)
        patients = self.patients[rows]
        marks = np.zeros(len(self), dtype=bool)
        marks[rows[np.unique(patients, return_index=True)[1]]] = True
        return marks


def _age(birth: Ints, time: Ints) -> Floats:
    """In years of 365.25 days, but so that its whole part changes on each birthday."""
    born, now = birth.astype("M8[us]"), time.astype("M8[us]")
    months = (now.astype("M8[M]") - born.astype("M8[M]")).astype(np.int64)
    days = [each.astype("M8[D]") - each.astype("M8[M]") for each in (now, born)]
    completed = (months - (days[0] < days[1])) // 12
    years: Floats = np.clip((time - birth) / YEAR, completed, completed + 1 - 1e-6)
    return years


def follows_sql(death: str, t: str) -> str:
    """A death on the index day follows the index, if either has no time of day."""
    same_day = f"({death} - {t}) BETWEEN {1 - DAY} AND 0 AND ({t} + 1) % {DAY} = 0"
    return f"CASE WHEN {same_day} THEN {t} + 1 ELSE {death} END"


def locate(
    tagged: TaggedEvents, times: str, order: str = "subject, t", from_start: bool = True
) -> IndexTimes:
    """For a relation of `subject` and `t`, add the patient's traits, period and `death`.

    The period is the latest that had begun. Without one, it begins at the end of time.
    Without `from_start` it does not matter when it began, which can save a pass over the source.
    """
    source = tagged.source
    if from_start or source.common_end is None:
        period = (
            f"ASOF LEFT JOIN {source.periods} p ON times.subject = p.subject AND t >= period_start"
        )
    else:
        period = (
            f"CROSS JOIN (SELECT {-FOREVER} AS period_start, {source.common_end} AS period_end)"
        )
    return IndexTimes(
        source.db,
        source.db.table(
            f"""SELECT times.*, birth::BIGINT AS birth, sex, race, ethnicity,
                coalesce(period_start, {FOREVER}) AS period_start,
                coalesce(period_end, {-FOREVER}) AS period_end,
                coalesce({follows_sql("deaths.death", "t")}, {FOREVER}) AS death
            FROM ({times}) times {period}
            LEFT JOIN {source.patients} patients ON times.subject = patients.subject
            LEFT JOIN (SELECT subject, min(time) AS death FROM {tagged.of(DEATH)}
                WHERE time > {-FOREVER} GROUP BY ALL) deaths ON times.subject = deaths.subject
            ORDER BY {", ".join(f"times.{part}" for part in order.split(", "))}"""
        ),
    )


def moments_sql(tagged: TaggedEvents, moment: EventBoundary) -> str:
    """Each `subject` and `moment` at which one of the events starts, or ends."""
    column = "end_time" if moment.at == "end" else "time"
    return f"""(SELECT subject, {column} AS moment FROM {tagged.of(moment.event)}
        WHERE abs({column}) < {FOREVER} AND {column} <= {tagged.source.data_cutoff})"""


def find_index_times(
    tagged: TaggedEvents, plan: EventsPlan, settings: Settings, by_outcome: bool
) -> IndexTimes:
    """Every index time, in order. `first_eligible` is left to the caller.

    Without `by_outcome`, a case-control design places everyone by the controls' rule.
    """
    index, outcome = plan.index, plan.outcome
    origins = _index_events(tagged, index, settings, plan.records.time_zone)
    order = _ORDER.get(index.rule)
    if index.rule == "random":
        order = f"md5(concat_ws(' ', {plan.seed}, subject, origin))"
    if order:
        origins += f" QUALIFY row_number() OVER (PARTITION BY subject ORDER BY {order}) = 1"
    offset = micros(index.offset)
    times = f"SELECT subject, origin + {offset} AS t, origin, available_at FROM ({origins})"
    if index.every:
        times = _repeated_times(tagged, index, origins, outcome)
    if index.cases and by_outcome:
        cases = f"""SELECT subject, min(time) + {micros(index.cases.offset)} AS t,
            t AS origin, {-FOREVER} AS available_at FROM {tagged.of(outcome)}
            WHERE time > {-FOREVER} AND subject IS NOT NULL GROUP BY subject"""
        times = f"FROM ({times}) ANTI JOIN ({cases}) USING (subject) UNION ALL {cases}"
    from_start = bool(plan.observed_before or index.dates or index.cases or offset < 0)
    return locate(tagged, times, from_start=from_start)


def _index_events(tagged: TaggedEvents, index: Index, settings: Settings, zone: str | None) -> str:
    """`subject`, `origin`, `end_time` and `available_at`. Simultaneous events count once."""
    source = tagged.source
    if index.dates:
        dates = load_table(source.db, index.dates, settings, zone)
        source.time_forms = {**source.time_forms, **dates.time_forms}
        source.own_subjects(source.db.table(f"SELECT subject FROM {dates.stored}").column(0))
        kind = "VARCHAR" if source.subject_type == pa.string() else "BIGINT"
        return f"""SELECT DISTINCT subject::{kind} AS subject, time AS origin, time AS end_time,
            {-FOREVER} AS available_at FROM {dates.rows} WHERE time <= {source.data_cutoff}"""
    assert index.event is not None
    origin = "end_time" if index.at == "end" else "time"
    end_time = "max(coalesce(end_time, time))" if index.every else "0"
    return f"""FROM (SELECT subject, {origin} AS origin, {end_time} AS end_time,
            min(available_at) AS available_at
        FROM {tagged.of(index.event)}
        WHERE abs({origin}) < {FOREVER} AND {origin} <= {source.data_cutoff} AND subject IS NOT NULL
        GROUP BY 1, 2)"""


def _repeated_times(tagged: TaggedEvents, index: Index, origins: str, outcome: Tag) -> str:
    """Repeats stop before the event's end, the outcome or death, and when observation ends."""
    assert index.every is not None

    def next_one(moment: EventBoundary, test: str) -> str:
        return f"""(SELECT min(moment) FROM {moments_sql(tagged, moment)} m
            WHERE m.subject = o.subject AND moment {test} origin)"""

    stops = [
        next_one(index.until, ">") if index.until else "end_time",
        *(next_one(EventBoundary(event=tag), ">=") for tag in (outcome, DEATH)),
        f"""coalesce((SELECT min(period_end) + 1 FROM {tagged.source.periods} p
            WHERE p.subject = o.subject AND period_end >= origin), origin)""",
        str((tagged.source.calendar.today + 1) * DAY),
    ]
    db, step = tagged.source.db, micros(index.every)
    schedules = db.materialize(
        "schedules",
        f"""SELECT subject, available_at, origin, origin + {micros(index.offset)} AS start,
            least({", ".join(stops)}) AS stop FROM ({origins}) o""",
    )
    if (
        db.run(f"SELECT sum(greatest(stop - start, 0) / {step}) FROM {schedules}")[0][0] or 0
    ) > MAX_ROWS:
        raise DataError(f"`every` gives more than {MAX_ROWS:,} rows. Lengthen it.")
    return f"""SELECT subject, t, max(origin) AS origin, min(available_at) AS available_at
        FROM (SELECT subject, available_at, origin, unnest(range(start, stop, {step})) AS t
            FROM {schedules}) GROUP BY ALL"""
