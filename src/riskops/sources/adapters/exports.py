"""Raw exports: the user's own tables, with an expression for each part of an event."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

from riskops.core.errors import DataError
from riskops.core.findings import Finding, FindingCode
from riskops.core.masking import show_count
from riskops.core.settings import Settings
from riskops.core.sex import sex_sql
from riskops.core.sql import among, literal
from riskops.core.timestamps import DAY, FOREVER
from riskops.sources.adapter import SentEvent
from riskops.sources.calendar import kept_sql
from riskops.sources.engines.workspace import Workspace
from riskops.sources.events import Code, EventSource, SourceProfile, typed_events
from riskops.sources.flat import FlatAdapter, FlatSource
from riskops.sources.loading import LoadedTable, load_table
from riskops.sources.patients import ID_DECORATION, one_row_each
from riskops.spec.concepts import DOMAINS
from riskops.spec.data import EventsData, EventTable, PatientTable, RecordsData


def _rules(has_end: str, has_value: str) -> dict[str, str]:
    """What a stay ends with is known only then. A prescription's end is planned.

    The arguments are SQL for whether an event's table states `end` and `value`.
    """
    end = f"coalesce(ended, {FOREVER})"
    is_stay = f"({has_end} AND domain <> 'drug')"
    length = f"CASE WHEN ended IS NOT NULL THEN greatest(ended - time, 0) / {DAY} END"
    return {
        "end_time": f"CASE WHEN {has_end} THEN {end} END",
        "result_available_at": f"CASE WHEN {is_stay} THEN {end} END",
        "value": f"CASE WHEN {is_stay} AND NOT ({has_value}) THEN {length} ELSE value END",
    }


def _label(table: EventTable, data: EventsData) -> str:
    """Its file's name, with its place among the entries that read a file of that name."""
    name = PurePath(table.table).name
    place = [each for each in data.events if PurePath(each.table).name == name].index(table)
    return f"{name} ({place + 1})" if place else name


class ExportsAdapter(FlatAdapter[EventsData]):
    key = "events"

    def open(
        self, db: Workspace, settings: Settings, subjects: Sequence[str] | None, stack: ExitStack
    ) -> EventSource:
        return ExportsSource(db, self.data, settings, subjects)

    def request_columns(self, profile: SourceProfile) -> Mapping[str, str]:
        has_value = f"value IS NOT NULL OR {self._from_tables(lambda table: bool(table.value))}"
        return _rules(f"(has_end AND NOT {self._from_tables(lambda t: not t.end)})", has_value)

    def describe(self, code: Code) -> Code:
        code = replace(code, domain=code.domain.lower())
        if code.domain not in ("", *DOMAINS):
            raise DataError(f"`domain` must be one of {', '.join(DOMAINS)}, or null.")
        return replace(code, domain=self._tables_of(code)[0].domain) if code.table else code

    def fields_needed(self, code: Code, reads: set[str]) -> set[str]:
        is_delayed = reads and all(table.known for table in self._tables_of(code))
        return super().fields_needed(code, reads) | ({"known"} if is_delayed else set())

    def check_event(
        self, event: SentEvent, code: Code, reads: set[str], profile: SourceProfile
    ) -> None:
        if event.get("known", True) is None:
            raise DataError(
                "`known` is null. Leave the field out if the event was known at once, or the "
                "event if it is not known yet."
            )
        if not reads or event.get("end") is not None:
            return
        ends = [table.end is not None for table in self._tables_of(code)]
        if "end" in event and any(ends) and not all(ends) and event.get("value") is not None:
            raise DataError("`end: null` marks an event that goes on. Leave it out of a result.")
        reads_its_end = reads & {"covered_until", "value", "text"} and all(ends)
        if "end" not in event and (reads_its_end or ("end_time" in reads and any(ends))):
            raise DataError(
                "the model reads how long this event lasts, so send `end`: null while it goes on."
            )

    def _tables_of(self, code: Code) -> Sequence[EventTable]:
        """The spec's tables that the code's events could be in."""
        named = [table for table in self.data.events if _label(table, self.data) == code.table]
        return named or [t for t in self.data.events if t.domain == code.domain] or self.data.events

    def _from_tables(self, test: Callable[[EventTable], bool]) -> str:
        """SQL for whether every table that an event could be in passes a test."""
        tables = self.data.events
        labels = [_label(table, self.data) for table in tables if test(table)]
        domains = [
            d for d in ("", *DOMAINS) if all(map(test, self._tables_of(Code((), "", "", d))))
        ]
        return f"({among('origin', labels)} OR origin = '' AND {among('domain', domains)})"

    @classmethod
    def recognises(cls, location: Path | str, like: RecordsData) -> bool:
        return isinstance(location, Path) and isinstance(like, EventsData)

    @classmethod
    def keys_at(cls, location: Path | str, like: RecordsData) -> dict[str, Any]:
        """The files of the same names, in another folder."""
        assert isinstance(like, EventsData)
        if not Path(location).is_dir():
            raise DataError(f"{location} is not a folder. Name one that holds the spec's tables.")

        def moved(part: Any) -> Any:
            return part and part.changed(table=str(Path(location, Path(part.table).name)))

        return {"events": tuple(map(moved, like.events)), "patients": moved(like.patients)}


ADAPTER = ExportsAdapter


class ExportsSource(FlatSource):
    keys = ("code", "unit", "domain", "origin")

    def __init__(
        self, db: Workspace, data: EventsData, settings: Settings, subjects: Sequence[str] | None
    ) -> None:
        super().__init__(db, data)
        self._data = data
        loaded = [load_table(db, table, settings, data.time_zone) for table in data.events]
        queries = list(map(self._events_in, data.events, loaded))
        named = [(table.table, each) for table, each in zip(data.events, loaded, strict=True)]
        self._people = super().patients
        if data.patients:
            people = self._load_people(data.patients, settings)
            named.append((data.patients.table, people))
            columns = ("birth", "death", "sex", "race", "ethnicity")
            rows = f"(SELECT * REPLACE ({sex_sql('sex')} AS sex) FROM {people.rows})"
            self._people, found = one_row_each(db, rows, columns, data.patients.table)
            self.findings += tuple(found)
            deaths = f"""(SELECT subject, death AS time, 'Death' AS code, '' AS unit,
                'death' AS domain, {literal(PurePath(data.patients.table).name)} AS origin
                FROM {self._people} WHERE death IS NOT NULL)"""
            queries.append(typed_events(self.keys, {}, deaths))
        self.time_forms = {k: v for _, each in named for k, v in each.time_forms.items()}
        if subjects is None:
            self.exact_midnights = self._exact_midnights(loaded)
        self.findings += tuple(self._unlinked(named))
        chosen = "true" if subjects is None else among("subject", subjects)
        kept = kept_sql("time", self.data_cutoff)
        self.everyone = f"(FROM ({' UNION ALL '.join(queries)}) WHERE {kept})"
        self.relation = f"(FROM {self.everyone} WHERE {chosen})"

    def _events_in(self, table: EventTable, loaded: LoadedTable) -> str:
        rows = f"""(SELECT * REPLACE (coalesce(unit, '') AS unit), "end" AS ended,
            '{table.domain}' AS domain, {literal(_label(table, self._data))} AS origin
            FROM {loaded.rows})"""
        columns = _rules(str(bool(table.end)), str(bool(table.value))) | {
            "available_at": f"coalesce(known, {FOREVER})" if table.known else "time",
            "text": "coalesce(wording, text)",
            "abnormal": "abnormal",
            "setting": "setting",
            "record": "hash(record, origin)",
        }
        return typed_events(self.keys, columns, rows)

    def _exact_midnights(self, tables: list[LoadedTable]) -> set[str] | None:
        """The codes of the tables with times of day, if another stamps its dates at midnight."""
        query = f"SELECT bool_or(epoch_us(time) % {DAY} <> 0), bool_or(time_has_clock) FROM "
        clocks = {table.stored: self.db.run(query + table.stored)[0] for table in tables}
        if (False, True) not in clocks.values():
            return None
        timed = (f"SELECT DISTINCT code FROM {name}" for name, has in clocks.items() if has[0])
        return {code for each in timed for (code,) in self.db.run(each)}

    def _unlinked(self, tables: list[tuple[str, LoadedTable]]) -> Iterator[Finding]:
        """Tables whose ids were written differently give patients to whom nothing happened."""
        if len(tables) < 2:
            return
        listed = " UNION ALL ".join(
            f"SELECT DISTINCT subject, {i} AS origin FROM {table.stored}"
            for i, (_, table) in enumerate(tables)
        )
        counts = self.db.run(
            f"""SELECT origin, count(*) FILTER (same > 1), count(*) FILTER (same = 1 AND alike > 1)
            FROM (SELECT origin, count(*) OVER (PARTITION BY subject) AS same, count(*) OVER (
                PARTITION BY regexp_replace(upper(subject), '{ID_DECORATION}', '', 'g')) AS alike
                FROM ({listed})) GROUP BY origin ORDER BY origin"""
        )
        for origin, shared, nearly in counts:
            name = PurePath(tables[origin][0]).name
            if nearly:
                yield Finding.blocking(
                    FindingCode.IDS_WRITTEN_DIFFERENTLY,
                    f"{name} has {show_count(nearly)} ids that differ from others only by leading "
                    "zeros, a final .0 or letter case, so they would count as other patients. "
                    "Export them alike, or mend them in `subject`, as with `lpad(mrn, 8, '0')`.",
                    nearly,
                )
            elif not shared:
                message = f"{name} shares no patient with the other tables. Check its `subject`."
                yield Finding.blocking(FindingCode.TABLE_UNLINKED, message)

    def _load_people(self, stated: PatientTable, settings: Settings) -> LoadedTable:
        people = load_table(self.db, stated, settings, self._data.time_zone)
        query = f"SELECT count(sex) > 0 AND count({sex_sql('sex')}) = 0 FROM {people.stored}"
        if self.db.run(query)[0][0]:
            raise DataError(
                f"{stated.table}: `sex` must give female, male, F or M. Write an expression, "
                "such as `CASE sex WHEN '1' THEN 'male' WHEN '2' THEN 'female' END`."
            )
        return people

    @property
    def patients(self) -> str:
        return self._people

    def spans(self) -> str:
        latest_end = min(self.data_cutoff, (self.calendar.today + 1) * DAY)
        return f"""SELECT subject, min(time) - (min(time) % {DAY} + {DAY}) % {DAY} AS earliest,
            max(CASE WHEN end_time < {latest_end} THEN end_time ELSE time END) AS latest
        FROM {self.relation} WHERE NOT {self.calendar.is_placeholder_sql("time")}
        GROUP BY subject"""
