"""An OMOP database as events, patients and observation periods."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

import pyarrow as pa

from riskops.core.errors import DataError
from riskops.core.sex import sex_sql
from riskops.core.sql import among, literal
from riskops.core.timestamps import FOREVER, day_end_sql, end_of
from riskops.sources.adapters.omop.tables import (
    RECORDED,
    RULES,
    TABLES,
    VISITS,
    ClinicalTable,
    time_sql,
)
from riskops.sources.adapters.omop.vocabulary import Vocabulary
from riskops.sources.engines.database import Filter, SourceDatabase
from riskops.sources.events import SYNTHETIC, Code, EventSource, typed_events
from riskops.spec.data import OmopData

_SETTINGS = {
    "inpatient": (9201, 262, 8717, 581379),
    "emergency": (9203, 8870),
    "outpatient": (9202, 8756, 581477),
}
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
        self._vocabulary = Vocabulary(self._database)
        self._chosen: list[Filter] = []
        if subjects is not None:
            self._chosen = [{"person_id": self.own_subjects(pa.array(subjects)).to_pylist()}]
        self._require("person", "person_id", "year_of_birth|birth_datetime")
        self._require(
            "observation_period",
            "person_id",
            *(f"observation_period_{e}_date" for e in ("start", "end")),
        )
        self._tables = [table for table in TABLES if self._database.find(table.name)]
        for table in self._tables:
            coded = [] if table.domain == "death" else table.concept_columns[:1]
            self._require(table.name, "person_id", f"{table.start}_date(time)?", *coded)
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

    def dictionary(self) -> Iterator[Code]:
        entries = []
        for table in self._tables:
            columns = dict(table.key_columns)
            if not self._chosen:
                del columns["person_id"]
            counted = self._database.select(table.name, columns, *self._chosen, counted=True)
            entries += self.db.run(f"SELECT {table.key_sql}, sum(n) FROM {counted} GROUP BY ALL")
        terms = self._vocabulary.terms(id_ for entry in entries for id_ in entry[1:5])
        for *key, events in entries:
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
                events=events,
                table=domain,
                is_mapped=bool(ids) or domain == "death",
            )

    def events(self, codes: Sequence[Code], needs: set[str]) -> str:
        queries = [
            self._events_in(table, ids, needs)
            for table in TABLES
            if (ids := {c.key[1] for c in codes if c.domain == table.domain}) or table is VISITS
        ]
        return "\nUNION ALL\n".join(queries)

    def _events_in(self, table: ClinicalTable, ids: set[int], needs: set[str]) -> str:
        filters = list(self._chosen)
        if 0 not in ids and len(ids) <= _MAX_LISTED:
            filters.append({table.concept_columns[0]: list(ids)})
        rows = self._database.select(table.name, table.columns, *filters)
        ended = time_sql(table.end) if table.end else "NULL::BIGINT"
        rows = f"(SELECT *, {time_sql(table.start)} AS time, {ended} AS ended FROM {rows})"
        if table.domain == "condition" or needs & {"setting", "visit_end"}:
            rows += f" LEFT JOIN {self._visits} USING (person_id, visit_occurrence_id)"
        else:
            rows += ", (SELECT NULL::VARCHAR AS setting, NULL::BIGINT AS visit_end)"
        stated = (f"({table.recorded.get(n, 'NULL')})::{to} AS {n}" for n, to in RECORDED.items())
        recorded = f"""(SELECT {table.key_sql}, person_id AS subject, time, ended, setting,
            visit_end, {", ".join(stated)} FROM {rows}
            WHERE time IS NULL OR time <= {self.data_cutoff})"""
        return typed_events(self.keys, RULES, recorded)

    @cached_property
    def _visits(self) -> str:
        families = self._vocabulary.families(id_ for ids in _SETTINGS.values() for id_ in ids)
        cases = " ".join(
            f"WHEN {among('visit_concept_id', set().union(*(families[i] for i in ids)))} "
            f"THEN '{setting}'"
            for setting, ids in _SETTINGS.items()
        )
        columns = dict.fromkeys(("person_id", "visit_occurrence_id", "visit_concept_id"), "BIGINT")
        columns |= dict.fromkeys(("visit_end_date", "visit_end_datetime"), "TIMESTAMP")
        return self.db.materialize(
            "visits",
            f"""SELECT person_id, visit_occurrence_id, min(CASE {cases} END) AS setting,
                max(coalesce({time_sql("visit_end")}, {FOREVER})) AS visit_end
            FROM {self._database.select(VISITS.name, columns, *self._chosen)} GROUP BY ALL""",
        )

    @cached_property
    def patients(self) -> str:
        """A birth without a month is put in mid-year, and one without a day in mid-month."""
        numbers = ["person_id", "year_of_birth", "month_of_birth", "day_of_birth"]
        columns = dict.fromkeys([*numbers, *(f"{t}_concept_id" for t in _TRAITS)], "BIGINT")
        columns |= {f"{t}_source_value": "VARCHAR" for t in _TRAITS}
        columns["birth_datetime"] = "TIMESTAMP"
        chosen = self._database.select("person", columns, *self._chosen)
        person = self.db.materialize("person", f"FROM {chosen}")
        listed = ", ".join(f"{trait}_concept_id" for trait in _TRAITS)
        ids = {id_ for (id_,) in self.db.run(f"SELECT DISTINCT unnest([{listed}]) FROM {person}")}
        names = {i: term.name for i, term in self._vocabulary.terms(ids).items() if i in ids}
        cases = " ".join(f"WHEN {id_} THEN {literal(name)}" for id_, name in names.items())
        sex, race, ethnicity = (
            f"min(CASE {t}_concept_id WHEN NULL THEN NULL {cases} ELSE {t}_source_value END)"
            for t in _TRAITS
        )
        return self.db.materialize(
            "patients",
            f"""SELECT person_id AS subject, {sex_sql(sex)} AS sex, {race} AS race,
                {ethnicity} AS ethnicity, epoch_us(min(coalesce(birth_datetime, make_date(
                    year_of_birth, coalesce(month_of_birth, 7), coalesce(day_of_birth,
                    CASE WHEN month_of_birth IS NULL THEN 1 ELSE 15 END))))) AS birth
            FROM {person} GROUP BY person_id""",
        )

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
