"""An OMOP database as events, patients and observation periods."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import pyarrow as pa

from riskops.core.errors import DataError
from riskops.core.findings import Finding, FindingCode
from riskops.core.sex import sex_sql
from riskops.core.sql import among, literal
from riskops.core.timestamps import DAY, FOREVER, day_end_sql, end_of
from riskops.sources.adapters.omop.tables import (
    DEATHS_IN_PERSON,
    RECORDED,
    RULES,
    STILL_A_PATIENT,
    TABLES,
    VISITS,
    ClinicalTable,
    time_sql,
)
from riskops.sources.adapters.omop.vocabulary import Vocabulary
from riskops.sources.calendar import Calendar, kept_sql, show_day
from riskops.sources.engines.database import Filter, SourceDatabase
from riskops.sources.events import SYNTHETIC, Code, EventSource, is_icd, typed_events
from riskops.sources.patients import one_row_each
from riskops.sources.time_zones import TimeForms
from riskops.spec.data import OmopData

_DAY_NUMBER = "day - DATE '1970-01-01'"
_MAX_LISTED = 5000
_TRAITS = ("gender", "race", "ethnicity")


class OmopSource(EventSource):
    keys = ("domain", "concept", "source", "answer_id", "unit_id", "unit_text")
    subject_type = pa.int64()
    exact_midnights = ()

    def __init__(
        self, database: SourceDatabase, data: OmopData, subjects: Sequence[str] | None
    ) -> None:
        self.db, self.data_cutoff, self._database = database.db, end_of(data.as_of), database
        database.zone = data.time_zone
        self._vocabulary = Vocabulary(database)
        self._chosen: list[Filter] = []
        if subjects is not None:
            self._chosen = [{"person_id": self.own_subjects(pa.array(subjects)).to_pylist()}]
        self._require("person", "person_id", "year_of_birth|birth_datetime")
        self._require(
            "observation_period",
            "person_id",
            *(f"observation_period_{e}_date" for e in ("start", "end")),
        )
        if database.find("concept"):
            self._require("concept", "concept_id", "vocabulary_id", "concept_code")
        self._tables = [table for table in TABLES if self._database.find(table.name)]
        for table in self._tables:
            coded = [] if table.domain == "death" else table.concept_columns[:1]
            self._require(table.name, "person_id", f"{table.start}_date(time)?", *coded)
        if "death_datetime" in (database.find("person") or ("", {}))[1] and self.lacks("death"):
            self._tables.append(DEATHS_IN_PERSON)
        self.time_forms = self._read_time_forms()
        self.findings += tuple(self._unlinked()) if subjects is None else ()
        about = self._database.select("cdm_source", {"cdm_source_name": "VARCHAR"})
        self.is_synthetic = (SYNTHETIC,) in self.db.run(f"FROM {about}")

    def _require(self, table: str, *patterns: str) -> None:
        found = self._database.find(table)
        if found is None:
            raise DataError(f"{self.db.origin} has no table `{table}`, which OMOP requires.")
        for pattern in patterns:
            if not any(re.fullmatch(pattern, name) for name in found[1]):
                name = re.split(r"[|(]", pattern)[0]
                raise DataError(f"In {self.db.origin}, `{table}` has no column `{name}`.")

    def _has_offsets(self, table: ClinicalTable, stem: str) -> bool:
        return self.time_forms.get(f"`{stem}_datetime`") == {True}

    def _read_time_forms(self) -> TimeForms:
        """The dates of observation periods have no offset, so any time with one needs a zone."""
        forms = {"the dates": {False}}
        for table in self._tables:
            for stem in filter(None, (table.start, table.end)):
                self._database.has_offsets(table.name, f"{stem}_date")
                if self._database.has_offsets(table.name, f"{stem}_datetime"):
                    forms[f"`{stem}_datetime`"] = {True}
        return forms

    def _unlinked(self) -> Iterator[Finding]:
        """Judged by each table's first rows."""
        people = f"FROM {self._database.select('person', {'person_id': 'BIGINT'})}"
        people = self.db.materialize("people", people)
        for table in self._tables:
            first = self._database.sample(table.name, {"person_id": "BIGINT"})
            ids, linked = self.db.run(
                f"""SELECT count(*), count(*) FILTER (person_id IN (FROM {people}))
                FROM (SELECT DISTINCT person_id FROM {first} WHERE person_id IS NOT NULL)"""
            )[0]
            if ids > 2 and not linked:
                message = f"The patients of `{table.name}` are not in `person`. Check its ids."
                yield Finding.blocking(FindingCode.TABLE_UNLINKED, message)

    def _time(self, stem: str) -> str:
        return time_sql(stem, f"`{stem}_datetime`" in self.time_forms)

    def _ended(self, table: ClinicalTable) -> str:
        if table is not VISITS:
            return self._time(table.end) if table.end else "NULL::BIGINT"
        has_ended = f"visit_type_concept_id IS DISTINCT FROM {STILL_A_PATIENT}"
        return f"CASE WHEN {has_ended} THEN {self._time('visit_end')} END"

    def _filters(self, table: ClinicalTable) -> list[Filter]:
        return [*self._chosen, *([table.rows] if table.rows else [])]

    @cached_property
    def _counts(self) -> list[tuple[ClinicalTable, str, str]]:
        """For each table, its rows counted by code and by day."""
        found = []
        for table in self._tables:
            keys = {k: v for k, v in table.key_columns.items() if self._chosen or k != "person_id"}
            counts = self._database.count(table.name, keys, table.start, *self._filters(table))
            found.append((table, *counts))
        return found

    @cached_property
    def calendar(self) -> Calendar:
        tables: dict[str, Counter[int]] = defaultdict(Counter)
        for table, _, by_day in self._counts:
            query = f"SELECT {_DAY_NUMBER} AS number, n FROM {by_day}"
            days = self.db.run(f"{query} WHERE {kept_sql(f'number * {DAY}', self.data_cutoff)}")
            tables[table.domain].update(dict(days))
        return Calendar(tables)

    def lacks(self, table: str) -> bool:
        return not any(each.domain == table for each in self._tables)

    def has_records(self, table: str, since: int | None) -> bool:
        days = None if since is None else (show_day(since), show_day(self.calendar.today))
        tables = (each for each in self._tables if each.domain == table)
        return any(self._database.has_rows(each.name, each.start, days) for each in tables)

    def dictionary(self) -> Iterator[Code]:
        counted = " UNION ALL ".join(
            f"SELECT {table.key_sql}, n, day FROM {by_code}" for table, by_code, _ in self._counts
        )
        query = f"""SELECT {", ".join(self.keys)}, sum(n), max({_DAY_NUMBER}) FROM ({counted})
            GROUP BY ALL"""
        entries = self.db.run(query) if counted else []
        terms = self._vocabulary.terms(id_ for entry in entries for id_ in entry[1:5])
        for *key, events, last_day in entries:
            domain, concept, source, answer, unit, unit_text = key
            ids = [id_ for id_ in (concept, source) if id_]
            names = [terms[i].full_code if i in terms else f"OMOP/{i}" for i in ids]
            yield Code(
                key=tuple(key),
                code="Death" if domain == "death" else names[0] if names else "OMOP/0",
                source_code=names[-1] if names else "",
                domain=domain,
                unit=terms[unit].code
                if unit in terms
                else unit_text or (f"OMOP/{unit}" if unit else ""),
                answer=terms[answer].name
                if answer in terms
                else f"OMOP/{answer}"
                if answer
                else None,
                aliases=tuple(f"OMOP/{id_}" for id_ in ids),
                answer_code=terms[answer].full_code if answer in terms else "",
                events=events,
                table=domain,
                last_day=last_day,
                is_mapped=bool(ids) or domain == "death",
            )

    def events(self, codes: Sequence[Code], needs: set[str]) -> str:
        queries = [
            self._events_in(table, own, needs)
            for table in self._tables
            if (own := [code for code in codes if code.domain == table.domain])
        ]
        return "\nUNION ALL\n".join(queries) or self._events_in(VISITS, [], needs)

    def _events_in(self, table: ClinicalTable, codes: list[Code], needs: set[str]) -> str:
        filters, ids = self._filters(table), {code.key[1] for code in codes}
        if 0 not in ids and len(ids) <= _MAX_LISTED:
            filters.append({table.concept_columns[0]: list(ids)})
        rows = self._database.select(table.name, table.columns, *filters, hashed="record" in needs)
        is_diagnosis = "true"
        if table.domain != "condition":
            icd = (code.key[2] for code in codes if is_icd(code.source_code))
            is_diagnosis = among(table.concept_columns[1], icd)
        times = f"{self._time(table.start)} AS time, {self._ended(table)} AS ended"
        rows = f"(SELECT *, {times} FROM {rows})"
        if is_diagnosis != "false" or needs & {"setting", "visit_end"}:
            rows += f" LEFT JOIN {self._visits} USING (person_id, visit_occurrence_id)"
        else:
            rows += ", (SELECT NULL::VARCHAR AS setting, NULL::BIGINT AS visit_end)"
        stated = (f"({table.recorded.get(n, 'NULL')})::{to} AS {n}" for n, to in RECORDED.items())
        record = _record_sql(table, codes) if "record" in needs else "NULL"
        recorded = f"""(SELECT {table.key_sql}, person_id AS subject, time, ended, setting,
            visit_end, {is_diagnosis} AS is_diagnosis, {record} AS record, {", ".join(stated)}
            FROM {rows} WHERE time IS NULL OR {kept_sql("time", self.data_cutoff)})"""
        return typed_events(self.keys, RULES, recorded)

    @cached_property
    def _visits(self) -> str:
        """Each visit's setting and end. One that was never closed has no end to wait for."""
        cases = " ".join(
            f"WHEN {among('visit_concept_id', ids)} THEN '{setting}'"
            for setting, ids in self._vocabulary.settings().items()
        )
        end = f"coalesce({self._ended(VISITS)}, {FOREVER})"
        never_closed = self.never_closed_sql(self._time(VISITS.start), end)
        visits = self._database.select(VISITS.name, VISITS.timing_columns, *self._chosen)
        return self.db.materialize(
            "visits",
            f"""SELECT person_id, visit_occurrence_id, min(CASE {cases} END) AS setting,
                max(CASE WHEN {never_closed} THEN NULL ELSE {end} END) AS visit_end
            FROM {visits} GROUP BY ALL""",
        )

    @cached_property
    def patients(self) -> str:
        """A birth without a month is put in mid-year, and one without a day in mid-month."""
        numbers = ["person_id", "year_of_birth", "month_of_birth", "day_of_birth"]
        columns = dict.fromkeys([*numbers, *(f"{t}_concept_id" for t in _TRAITS)], "BIGINT")
        columns |= {f"{t}_source_value": "VARCHAR" for t in _TRAITS}
        columns["birth_datetime"] = "TIMESTAMP"
        self._database.has_offsets("person", "birth_datetime")
        chosen = self._database.select("person", columns, *self._chosen)
        person = self.db.materialize("person", f"FROM {chosen}")
        listed = ", ".join(f"{trait}_concept_id" for trait in _TRAITS)
        ids = {id_ for (id_,) in self.db.run(f"SELECT DISTINCT unnest([{listed}]) FROM {person}")}
        names = {i: term.name for i, term in self._vocabulary.terms(ids).items() if i in ids}
        cases = " ".join(f"WHEN {id_} THEN {literal(name)}" for id_, name in names.items())
        sex, race, ethnicity = (
            f"CASE {t}_concept_id WHEN NULL THEN NULL {cases} ELSE {t}_source_value END"
            for t in _TRAITS
        )
        month, day = "nullif(month_of_birth, 0)", "nullif(day_of_birth, 0)"
        stated = f"""make_date(year_of_birth, coalesce({month}, 7),
            coalesce({day}, CASE WHEN {month} IS NULL THEN 1 ELSE 15 END))"""
        # Where it is not known, `birth_datetime` often holds a placeholder.
        stamp = """CASE WHEN year_of_birth IS NULL OR abs(year(birth_datetime) - year_of_birth) <= 1
            THEN birth_datetime END"""
        rows = f"""(SELECT person_id AS subject, {sex_sql(sex)} AS sex, {race} AS race,
            {ethnicity} AS ethnicity, epoch_us(coalesce({stamp}, {stated})) AS birth
            FROM {person})"""
        name, found = one_row_each(self.db, rows, ("birth", "sex", "race", "ethnicity"), "`person`")
        self.findings += tuple(found)
        return name

    @cached_property
    def periods(self) -> str:
        """Periods that touch or overlap are joined."""
        start, end = "observation_period_start_date", "observation_period_end_date"
        columns = {"person_id": "BIGINT", start: "TIMESTAMP", end: "TIMESTAMP"}
        return self.db.materialize(
            "periods",
            f"""WITH stated AS (
                SELECT DISTINCT person_id AS subject, epoch_us({start}::DATE) AS period_start,
                    least({day_end_sql(f"epoch_us({end})")}, {self.data_cutoff}) AS period_end
                FROM {self._database.select("observation_period", columns, *self._chosen)}
                WHERE {end} IS NOT NULL
            ), marked AS (
                SELECT *, period_start > 1 + max(period_end) OVER (
                    PARTITION BY subject ORDER BY period_start, period_end
                    ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS is_new FROM stated)
            SELECT subject, min(period_start) AS period_start, max(period_end) AS period_end
            FROM (
                SELECT *, count(*) FILTER (is_new)
                    OVER (PARTITION BY subject ORDER BY period_start, period_end) AS run
                FROM marked) GROUP BY subject, run""",
        )

    def descendants(self, roots: Sequence[str]) -> dict[str, list[str]]:
        return self._vocabulary.descendants(roots)

    def classes(self, name: str) -> dict[str, list[str]]:
        return self._vocabulary.classes(name)

    def mapped_diagnoses(self, patterns: Sequence[str]) -> list[str] | None:
        return self._vocabulary.mapped_diagnoses(patterns)

    def has_in_vocabulary(self, patterns: Sequence[str]) -> bool:
        return self._vocabulary.has_any(patterns)

    def kinds_of_visit(self, codes: Sequence[str]) -> list[str]:
        return self._vocabulary.kinds_of_visit(codes)


def _record_sql(table: ClinicalTable, codes: list[Code]) -> str:
    """A source's code that maps to two concepts is written as two rows, which stand for one."""
    concept, source = table.concept_columns
    targets = Counter(source_id for _, source_id in {code.key[1:3] for code in codes})
    split = [id_ for id_, count in targets.items() if id_ and count > 1]
    own = f"hash('{table.domain}', row_hash)"
    if not split or table.domain not in ("condition", "procedure", "drug"):
        return own
    occasion = f"person_id, time, visit_occurrence_id, {source}"
    place = f"dense_rank() OVER (PARTITION BY {occasion}, {concept} ORDER BY row_hash)"
    return f"CASE WHEN {among(source, split)} THEN hash({occasion}, {place}) ELSE {own} END"
