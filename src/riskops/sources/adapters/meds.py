"""The Medical Event Data Standard: shards of Parquet under `data/`."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import pyarrow as pa

from riskops.core.codes import Matcher
from riskops.core.errors import DataError
from riskops.core.settings import Settings
from riskops.core.sex import sex_sql
from riskops.core.sql import among, identifier, literal
from riskops.core.timestamps import (
    DAY,
    FOREVER,
    earliest_sql,
    last_second_is_a_date_sql,
    local_sql,
    midnight_is_a_date_sql,
)
from riskops.sources.adapter import DURATIONS, SentEvent
from riskops.sources.adapters.omop.vocabulary import COMMON
from riskops.sources.calendar import kept_sql
from riskops.sources.engines.workspace import Workspace
from riskops.sources.events import SYNTHETIC, Code, EventSource, SourceProfile, typed_events
from riskops.sources.flat import FlatAdapter, FlatSource
from riskops.sources.patients import one_row_each
from riskops.sources.shards import require_alike, require_no_gap
from riskops.sources.tables.folders import data_files
from riskops.spec.concepts import DOMAINS
from riskops.spec.data import FlatData, RecordsData, location_of

# Before MEDS had codes of its own for these, it used SNOMED's.
_BIRTH = re.compile(r"(?i)\s*(MEDS_BIRTH(//.*)?|SNOMED/(184099003|3950001))\s*")
_DEATH = re.compile(r"(?i)\s*(MEDS_DEATH(//.*)?|SNOMED/419620001)\s*")
_WARD_STAY = "VISIT_DETAIL//"
_OMOP_WORDS = {term.full_code: term.name for term in COMMON.values()}
_TRAITS = {"sex": "(?:gender|sex)", "race": "race", "ethnicity": "ethnicity"}
_ICD = re.compile(r"(?:DIAGNOSIS//ICD//(9|10)|ICD(9|10)CM)//(.+)")
_LAB = re.compile(r"(?i)LAB//(?:RESULT//|SPECIMEN_COLLECTED//)?+[^/]+//(?!UNK$)(.+)")
_MIMIC_DOMAINS = {
    "DIAGNOSIS": "condition", "MEDICATION": "drug", "PROCEDURE": "procedure",
    "LAB": "measurement", "HOSPITAL_ADMISSION": "visit",
}  # fmt: skip


def shards(root: Path) -> list[Path]:
    """The files of events. Hidden folders, such as a pipeline's logs, are passed over."""
    if root.is_file():
        return [root]
    folder = root / "data" if (root / "data").is_dir() else root
    return [
        path
        for path in data_files(folder)
        if path.suffix.lower() == ".parquet" and path.relative_to(folder).parts[0] != "metadata"
    ]


def _described(code: Code) -> Code:
    """Where no column gives the domain or the unit, codes in the style of MIMIC do."""
    name = code.code.strip()
    icd, lab = _ICD.fullmatch(name.upper()), _LAB.fullmatch(name)
    domain = code.domain.split("_")[0]
    if _DEATH.fullmatch(code.code):
        domain = "death"
    elif domain not in DOMAINS or code.code.startswith(_WARD_STAY):
        domain = "condition" if icd else _MIMIC_DOMAINS.get(name.upper().split("//")[0], "")
    return replace(
        code,
        source_code="",
        domain=domain,
        unit=code.unit.removeprefix("UCUM/") or (lab[1] if lab else ""),
        aliases=(f"ICD{icd[1] or icd[2]}CM/{icd[3]}",) if icd else (),
    )


def _end_rules(has_end: str) -> dict[str, str]:
    """A visit without an end is going on, and what it ends with is known only then."""
    is_visit = f"({has_end} AND domain IN ('visit', 'visit_occurrence', 'visit_detail'))"
    end = f"coalesce(ended, CASE WHEN {is_visit} THEN {FOREVER} END)"
    return {"end_time": end, "result_available_at": f"CASE WHEN {is_visit} THEN {end} END"}


def _widened_sql(value: str) -> str:
    """A float32 as the decimal that it was written from, so that 1.3 stays 1.3."""
    short = f"round({value}::DOUBLE * 1000) / 1000"
    return (
        f"CASE WHEN {value} IS NULL THEN NULL "
        f"WHEN abs({value}) < 8192 AND ({short})::FLOAT = {value} THEN {short} "
        f"ELSE {value}::VARCHAR::DOUBLE END"
    )


class MedsAdapter(FlatAdapter[FlatData]):
    key = "meds"
    allows_untimed_events = True

    def open(
        self, db: Workspace, settings: Settings, subjects: Sequence[str] | None, stack: ExitStack
    ) -> EventSource:
        return MedsSource(db, self.data, Path(settings.expand(location_of(self.data))), subjects)

    def request_columns(self, profile: SourceProfile) -> Mapping[str, str]:
        return _end_rules("true" if profile.states_ends else "has_end")

    def describe(self, code: Code) -> Code:
        domain = code.domain.lower() or code.table
        is_bare = domain == "visit_detail" and not code.code.startswith(_WARD_STAY)
        return _described(replace(code, code=_WARD_STAY * is_bare + code.code, domain=domain))

    def check_event(
        self, event: SentEvent, code: Code, reads: set[str], profile: SourceProfile
    ) -> None:
        has_ends = profile.states_ends or profile.states_domains
        if has_ends and code.domain in ("drug", "") and reads & DURATIONS and "end" not in event:
            raise DataError("the model reads how long this event lasts, so send `end`, or null.")

    @classmethod
    def recognises(cls, location: Path | str, like: RecordsData) -> bool:
        return isinstance(location, Path) and (location / "data").is_dir()


ADAPTER = MedsAdapter


class MedsSource(FlatSource):
    def __init__(
        self, db: Workspace, data: FlatData, root: Path, subjects: Sequence[str] | None
    ) -> None:
        super().__init__(db, data)
        self._root, db.origin = root, location_of(data)
        paths = shards(root)
        require_no_gap(paths)
        require_alike(paths, ("subject_id", "time", "code"))
        files = ", ".join(literal(str(file)) for file in paths)
        if not files:
            raise DataError(f"{db.origin} holds no Parquet files. Name the folder above `data/`.")
        scan = f"read_parquet([{files}], union_by_name = true, hive_partitioning = false)"
        types = {name.lower(): kind for name, kind in db.types(scan).items()}
        if lacking := [name for name in ("subject_id", "time", "code") if name not in types]:
            raise DataError(f"{db.origin} is not MEDS: it has no column `{lacking[0]}`.")
        self.subject_type = pa.string() if types["subject_id"] == "VARCHAR" else pa.int64()
        described = {"unit": "unit", "domain": "table"}
        self.keys = ("code", *(key for key, name in described.items() if name in types))
        about = root / "metadata" / "dataset.json"
        about_text = about.read_bytes() if about.is_file() else b""
        self.is_synthetic = json.dumps(SYNTHETIC).encode() in about_text
        is_from_omop = b"meds_etl.omop" in about_text
        self.exact_midnights = () if is_from_omop else None
        times, self.time_forms = {}, {}
        for name in types.keys() & {"time", "end"}:
            times[name], form = _time_sql(db, scan, name, types[name], data.time_zone)
            times[name] = midnight_is_a_date_sql(times[name]) if is_from_omop else times[name]
            self.time_forms[f"`{name}`"] = {form}
        recorded = {"subject": "subject_id", "code": "code"}
        recorded["time"] = f"coalesce({times['time']}, {-FOREVER})"
        if "table" in types:  # A part of a stay has the code of a whole one.
            recorded["code"] = f"""CASE WHEN "table" = 'visit_detail'
                THEN '{_WARD_STAY}' || code ELSE code END"""
        recorded |= {
            key: f"coalesce({identifier(name)}::VARCHAR, '')" if name in types else "''"
            for key, name in described.items()
        }
        columns = _result_columns(types)
        columns["record"] = f"hash({', '.join(map(identifier, types))})"
        recorded |= columns
        columns = {name: name for name in columns}
        if "end" in types:
            recorded["ended"] = times["end"]
            columns |= _end_rules("true")
        self.columns = {*columns, "visit_end"}
        is_local = data.time_zone and self.time_forms["`time`"] == {True}
        stamp = local_sql('"time"', data.time_zone) if data.time_zone and is_local else '"time"'
        recorded["day"] = f"({stamp}::DATE - DATE '1970-01-01')::INTEGER"
        chosen = ", ".join(f"{sql} AS {name}" for name, sql in recorded.items())
        rows = f"(SELECT {chosen} FROM {scan})"
        latest = db.run(f"SELECT epoch_us(max(time)) FROM {scan}")[0][0]
        if latest is not None and latest > self.data_cutoff - DAY * bool(data.time_zone):
            rows = f"(FROM {rows} WHERE {kept_sql('time', self.data_cutoff)})"
        self.relation = self.everyone = f"({typed_events(self.keys, columns, rows)})"
        if subjects is not None:
            ids = self.own_subjects(pa.array(subjects)).to_pylist()
            self.relation = f"(FROM {self.everyone} WHERE {among('subject', ids)})"
            rows = f"(FROM {rows} WHERE {among('subject', ids)})"
        self._rows = rows

    @property
    def dated(self) -> str:
        """Straight from the file's own column, which is several times faster."""
        return self._rows

    def dictionary(self) -> Iterator[Code]:
        return map(_described, super().dictionary())

    @cached_property
    def _trait_codes(self) -> pa.Table:
        """Each `code` that tells a `trait` of the patient, with its `word` for that."""
        traits = {("MEDS_BIRTH", "birth", "")}
        traits |= {(c.code, "birth", "") for c in self.codes if _BIRTH.fullmatch(c.code)}
        for trait, prefix in _TRAITS.items():
            found = map(
                re.compile(rf"(?is)\s*{prefix}/+(.*?)\s*").fullmatch, (c.code for c in self.codes)
            )
            traits |= {(m[0], trait, _OMOP_WORDS.get(m[0], m[1])) for m in found if m}
        return pa.table(list(map(list, zip(*traits, strict=True))), names=["code", "trait", "word"])

    @cached_property
    def patients(self) -> str:
        """A trait counts if it has no time or is stamped by birth, as a later one could leak."""
        trait_codes = self.db.register("personal", self._trait_codes)
        traits = self.db.materialize(
            "traits",
            f"""SELECT subject, time, trait, word FROM {self.relation}
            JOIN {trait_codes} USING (code)""",
        )
        sex, race, ethnicity = (
            f"CASE WHEN trait = '{trait}' AND time <= coalesce(born, {-FOREVER}) THEN word END"
            for trait in _TRAITS
        )
        birth = f"CASE WHEN trait = 'birth' AND time > {-FOREVER} THEN time END"
        if self.exact_midnights is not None:
            birth = earliest_sql(birth)
        rows = f"""(SELECT subject, {birth} AS birth, {sex_sql(sex)} AS sex, {race} AS race,
                {ethnicity} AS ethnicity
            FROM {traits} LEFT JOIN (SELECT subject, min(time) AS born FROM {traits}
                WHERE trait = 'birth' AND time > {-FOREVER} GROUP BY subject) USING (subject))"""
        name, found = one_row_each(
            self.db, rows, ("birth", "sex"), self.db.origin, ("race", "ethnicity")
        )
        self.findings += tuple(found)
        return name

    def spans(self) -> str:
        trait_codes = among("code", self._trait_codes["code"].to_pylist())
        return f"""SELECT subject, min(time) AS earliest, max(time) AS latest FROM {self.relation}
            WHERE time > {-FOREVER} AND NOT {trait_codes}
            AND NOT {self.calendar.is_placeholder_sql("time")} GROUP BY subject"""

    @cached_property
    def _code_table(self) -> str | None:
        file = self._root / "metadata" / "codes.parquet"
        return f"read_parquet({literal(str(file))})" if file.is_file() else None

    @cached_property
    def _listed_codes(self) -> list[str]:
        listed = self.db.run(f"SELECT code FROM {self._code_table}") if self._code_table else ()
        return [*(code for (code,) in listed if code), *(code.code for code in self.codes)]

    def has_in_vocabulary(self, patterns: Sequence[str]) -> bool:
        return bool(Matcher({"listed": patterns}).labels(self._listed_codes))

    def descendants(self, roots: Sequence[str]) -> dict[str, list[str]]:
        scan = self._code_table
        if not scan or "parent_codes" not in self.db.types(scan):
            return super().descendants(roots)
        children = defaultdict(list)
        for code, parent in self.db.run(f"SELECT code, unnest(parent_codes) FROM {scan}"):
            children[parent].append(code)
        found = {}
        for root in roots:
            family, waiting = {root}, [root]
            while waiting:
                new = set(children.get(waiting.pop(), ())) - family
                family |= new
                waiting += new
            if len(family) > 1 or self.has_in_vocabulary([root]):
                found[root] = sorted(family)
        return found


def _time_sql(db: Workspace, scan: str, name: str, kind: str, zone: str | None) -> tuple[str, bool]:
    """A column's microseconds on the source's clock, and whether it has offsets."""
    column = identifier(name)
    if not kind.startswith(("DATE", "TIMESTAMP")) and db.run(
        f"FROM {scan} WHERE {column} NOTNULL LIMIT 1"
    ):
        raise DataError(f"In {db.origin}, `{name}` is of type {kind}, where MEDS has a timestamp.")
    if kind == "DATE":
        return f"(epoch_us({column} + 1) - 1)", False
    has_offsets = "TIME ZONE" in kind and bool(
        db.run(f"SELECT 1 FROM {scan} WHERE epoch_us({column}) % {DAY} <> 0 LIMIT 1")
    )
    stamp = local_sql(column, zone) if has_offsets and zone else column
    return last_second_is_a_date_sql(f"epoch_us({stamp})"), has_offsets


def _result_columns(types: Mapping[str, str]) -> dict[str, str]:
    optional = {"text_value": "text", "setting": "setting", "abnormal": "abnormal"}
    columns = {column: name for name, column in optional.items() if name in types}
    if "numeric_value" in types:
        is_narrow = types["numeric_value"] == "FLOAT"
        columns["value"] = _widened_sql("numeric_value") if is_narrow else "numeric_value"
    return columns
