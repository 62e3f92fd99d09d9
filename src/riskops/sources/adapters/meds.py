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

from riskops.core.errors import DataError
from riskops.core.settings import Settings
from riskops.core.sex import sex_sql
from riskops.core.sql import among, identifier, literal
from riskops.core.timestamps import FOREVER
from riskops.sources.adapter import DURATIONS, SentEvent
from riskops.sources.engines.workspace import Workspace
from riskops.sources.events import SYNTHETIC, Code, EventSource, SourceProfile, typed_events
from riskops.sources.flat import FlatAdapter, FlatSource
from riskops.spec.concepts import DOMAINS
from riskops.spec.data import FlatData, RecordsData, location_of

_BIRTH, _DEATH = "MEDS_BIRTH", "MEDS_DEATH"
_TRAITS = {"sex": "(?:gender|sex)", "race": "race", "ethnicity": "ethnicity"}
_ICD = re.compile(r"(?:DIAGNOSIS//ICD//(9|10)|ICD(9|10)CM)//(.+)")
_LAB = re.compile(r"LAB//[^/]+//(?!UNK$)(.+)")
_MIMIC_DOMAINS = {
    "DIAGNOSIS": "condition", "MEDICATION": "drug", "PROCEDURE": "procedure",
    "LAB": "measurement", "HOSPITAL_ADMISSION": "visit", _DEATH: "death",
}  # fmt: skip


def shards(root: Path) -> list[Path]:
    """The files of events. Hidden folders, such as a pipeline's logs, are passed over."""
    if root.is_file():
        return [root]
    folder = root / "data" if (root / "data").is_dir() else root
    found = {path: path.relative_to(folder).parts for path in folder.rglob("*.parquet")}
    return sorted(
        path
        for path, parts in found.items()
        if parts[0] != "metadata" and not any(part.startswith(".") for part in parts)
    )


def _described(code: Code) -> Code:
    """Where no column gives the domain or the unit, codes in the style of MIMIC do."""
    icd, lab = _ICD.fullmatch(code.code), _LAB.fullmatch(code.code)
    domain = code.domain.split("_")[0]
    if domain not in DOMAINS or code.code == _DEATH:
        domain = "condition" if icd else _MIMIC_DOMAINS.get(code.code.split("//")[0], "")
    return replace(
        code,
        source_code="",
        domain=domain,
        unit=code.unit or (lab[1] if lab else ""),
        aliases=(f"ICD{icd[1] or icd[2]}CM/{icd[3]}",) if icd else (),
    )


def _end_rules(has_end: str) -> dict[str, str]:
    """A visit without an end is going on, and what it ends with is known only then."""
    is_visit = f"({has_end} AND domain LIKE 'visit%')"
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
        return _described(replace(code, domain=code.domain.lower() or code.table))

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
        files = ", ".join(literal(str(file)) for file in shards(root))
        if not files:
            raise DataError(f"{db.origin} holds no Parquet files. Name the folder above `data/`.")
        scan = f"read_parquet([{files}], union_by_name = true, hive_partitioning = false)"
        types = {name.lower(): kind for name, kind in db.types(scan).items()}
        if lacking := [name for name in ("subject_id", "time", "code") if name not in types]:
            raise DataError(f"{db.origin} is not MEDS: it has no column `{lacking[0]}`.")
        self.subject_type = pa.string() if types["subject_id"] == "VARCHAR" else pa.int64()
        described = {"unit": "unit", "domain": "table"}
        self.keys = ("code", *(key for key, name in described.items() if name in types))
        recorded = {"subject": "subject_id", "code": "code", "time": _time_sql(types["time"])}
        recorded |= {
            key: f"coalesce({identifier(name)}::VARCHAR, '')" if name in types else "''"
            for key, name in described.items()
        }
        columns = _result_columns(types)
        recorded |= columns
        columns = {name: name for name in columns}
        if "end" in types:
            recorded["ended"] = 'epoch_us("end")'
            columns |= _end_rules("true")
        self.columns = {*columns, "visit_end"}
        tests = ["true"]
        if subjects is not None:
            tests.append(among("subject_id", self.own_subjects(pa.array(subjects)).to_pylist()))
        self.check_latest(latest := db.run(f"SELECT epoch_us(max(time)) FROM {scan}")[0][0])
        if latest is not None and latest > self.data_cutoff:
            tests.append(f"(time IS NULL OR epoch_us(time) <= {self.data_cutoff})")
        chosen = ", ".join(f"{sql} AS {name}" for name, sql in recorded.items())
        rows = f"(SELECT {chosen} FROM {scan} WHERE {' AND '.join(tests)})"
        self.relation = f"({typed_events(self.keys, columns, rows)})"
        about = root / "metadata" / "dataset.json"
        self.is_synthetic = about.is_file() and json.dumps(SYNTHETIC).encode() in about.read_bytes()

    def dictionary(self) -> Iterator[Code]:
        return map(_described, super().dictionary())

    @cached_property
    def _trait_codes(self) -> pa.Table:
        """Each `code` that tells a `trait` of the patient, with its `word` for that."""
        traits = {(_BIRTH, "birth", "")}
        for trait, prefix in _TRAITS.items():
            found = map(re.compile(f"(?is){prefix}/+(.*)").fullmatch, (c.code for c in self.codes))
            traits |= {(match[0], trait, match[1]) for match in found if match}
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
            f"min(word) FILTER (trait = '{trait}' AND time <= coalesce(birth, {-FOREVER}))"
            for trait in _TRAITS
        )
        return self.db.materialize(
            "patients",
            f"""SELECT subject, any_value(birth) AS birth, {sex_sql(sex)} AS sex, {race} AS race,
                {ethnicity} AS ethnicity
            FROM {traits} LEFT JOIN (SELECT subject, min(time) AS birth FROM {traits}
                WHERE trait = 'birth' AND time > {-FOREVER} GROUP BY subject) USING (subject)
            GROUP BY subject""",
        )

    def spans(self) -> str:
        trait_codes = among("code", self._trait_codes["code"].to_pylist())
        return f"""SELECT subject, min(time) AS earliest, max(time) AS latest FROM {self.relation}
            WHERE time > {-FOREVER} AND NOT {trait_codes} GROUP BY subject"""

    def descendants(self, roots: Sequence[str]) -> dict[str, list[str]]:
        file = self._root / "metadata" / "codes.parquet"
        scan = f"read_parquet({literal(str(file))})"
        if not file.is_file() or "parent_codes" not in self.db.types(scan):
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
            if len(family) > 1 or any(code.code == root for code in self.codes):
                found[root] = sorted(family)
        return found


def _time_sql(kind: str) -> str:
    time = "epoch_us(time + 1) - 1" if kind == "DATE" else "epoch_us(time)"
    return f"coalesce({time}, {-FOREVER})"


def _result_columns(types: Mapping[str, str]) -> dict[str, str]:
    optional = {"text_value": "text", "setting": "setting", "abnormal": "abnormal"}
    columns = {column: name for name, column in optional.items() if name in types}
    if "numeric_value" in types:
        is_narrow = types["numeric_value"] == "FLOAT"
        columns["value"] = _widened_sql("numeric_value") if is_narrow else "numeric_value"
    return columns
