"""The Medical Event Data Standard: shards of Parquet under `data/`."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa

from riskops.core.errors import DataError
from riskops.core.settings import expand
from riskops.core.sql import identifier, literal
from riskops.sources.records.base import SYNTHETIC, Code, Workspace, among, sex_sql, widened_sql
from riskops.sources.records.clock import FOREVER, end_of
from riskops.sources.records.flat import FlatRecords
from riskops.spec.concepts import DOMAINS
from riskops.spec.data import MedsData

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


def describe_code(key: tuple[Any, ...], code: str, table: str, unit: str, events: int) -> Code:
    """Where no column gives the domain or the unit, codes in the style of MIMIC do."""
    icd, lab = _ICD.fullmatch(code), _LAB.fullmatch(code)
    domain = table.split("_")[0]
    if domain not in DOMAINS or code == _DEATH:
        domain = "condition" if icd else _MIMIC_DOMAINS.get(code.split("//")[0], "")
    aliases = (f"ICD{icd[1] or icd[2]}CM/{icd[3]}",) if icd else ()
    return Code(key, code, "", domain, unit or (lab[1] if lab else ""), None, aliases, events)


class MedsRecords(FlatRecords):
    def __init__(self, db: Workspace, data: MedsData, subjects: Sequence[str] | None) -> None:
        self.db, self.data, self._root = db, data, Path(expand(data.meds))
        db.origin, self.cut = data.meds, end_of(self.last_day)
        files = ", ".join(literal(str(file)) for file in shards(self._root))
        if not files:
            raise DataError(f"{data.meds} holds no Parquet files. Name the folder above `data/`.")
        scan = f"read_parquet([{files}], union_by_name = true, hive_partitioning = false)"
        types = {name.lower(): kind for name, kind in db.types(scan).items()}
        if lacking := [name for name in ("subject_id", "time", "code") if name not in types]:
            raise DataError(f"{data.meds} is not MEDS: it has no column `{lacking[0]}`.")
        self.subject_type = pa.string() if types["subject_id"] == "VARCHAR" else pa.int64()
        extra = {"unit": "unit", "domain": "table"}
        keys = {"code": "code"} | {
            key: f"coalesce({identifier(name)}::VARCHAR, '')"
            for key, name in extra.items()
            if name in types
        }
        parts = self._parts(types)
        self.keys, self.columns = tuple(keys), {*parts, "visit_end"}
        tests = ["true"]
        if subjects is not None:
            tests.append(among("subject_id", self.own_subjects(pa.array(subjects)).to_pylist()))
        self._note_latest(latest := db.run(f"SELECT epoch_us(max(time)) FROM {scan}")[0][0])
        if latest is not None and latest > self.cut:
            tests.append(f"(time IS NULL OR epoch_us(time) <= {end_of(self.last_day)})")
        chosen = ", ".join(f"{sql} AS {name}" for name, sql in (keys | parts).items())
        self.relation = (
            f"(SELECT subject_id AS subject, {chosen} FROM {scan} WHERE {' AND '.join(tests)})"
        )
        about = self._root / "metadata" / "dataset.json"
        self.is_synthetic = about.is_file() and json.dumps(SYNTHETIC).encode() in about.read_bytes()

    @staticmethod
    def _parts(types: dict[str, str]) -> dict[str, str]:
        time = f"coalesce(epoch_us(time), {-FOREVER})"
        if types["time"] == "DATE":
            time = f"coalesce(epoch_us(time + 1) - 1, {-FOREVER})"
        parts = {"time": time}
        if "numeric_value" in types:
            is_narrow = types["numeric_value"] == "FLOAT"
            parts["value"] = widened_sql("numeric_value") if is_narrow else "numeric_value::DOUBLE"
        optional = {"text_value": "text", "setting": "setting", "abnormal": "abnormal"}
        parts |= {part: name for name, part in optional.items() if name in types}
        if "end" in types:
            is_visit = """"table" LIKE 'visit%'""" if "table" in types else "false"
            end = f'coalesce(epoch_us("end"), CASE WHEN {is_visit} THEN {FOREVER} END)'
            parts["finish"] = f"greatest({time}, {end})"
            parts["settled"] = f"CASE WHEN {is_visit} THEN {end} END"
        return parts

    def _dictionary(self) -> Iterator[Code]:
        query = f"SELECT {', '.join(self.keys)}, count(*) FROM {self.relation} GROUP BY ALL"
        for *key, events in self.db.run(query):
            stated = dict(zip(self.keys, key, strict=True))
            table, unit = stated.get("domain", ""), stated.get("unit", "")
            if key[0] is not None:
                yield describe_code(tuple(key), key[0], table, unit, events)

    @cached_property
    def _personal(self) -> pa.Table:
        """Each `code` that tells a `trait` of the patient, with its `word` for that."""
        told = {(_BIRTH, "birth", "")}
        for trait, prefix in _TRAITS.items():
            found = map(re.compile(f"(?is){prefix}/+(.*)").fullmatch, (c.code for c in self.codes))
            told |= {(match[0], trait, match[1]) for match in found if match}
        return pa.table(list(map(list, zip(*told, strict=True))), names=["code", "trait", "word"])

    @cached_property
    def patients(self) -> str:
        """A trait counts if it has no time or is stamped by birth, as a later one could leak."""
        self.db.put("personal", self._personal)
        self.db.keep(
            "told",
            f"SELECT subject, time, trait, word FROM {self.relation} JOIN personal USING (code)",
        )
        sex, race, ethnicity = (
            f"min(word) FILTER (trait = '{trait}' AND time <= coalesce(birth, {-FOREVER}))"
            for trait in _TRAITS
        )
        self.db.keep(
            "patients",
            f"""SELECT subject, any_value(birth) AS birth, {sex_sql(sex)} AS sex, {race} AS race,
                {ethnicity} AS ethnicity
            FROM told LEFT JOIN (SELECT subject, min(time) AS birth FROM told
                WHERE trait = 'birth' AND time > {-FOREVER} GROUP BY subject) USING (subject)
            GROUP BY subject""",
        )
        return "patients"

    @cached_property
    def periods(self) -> str:
        personal = among("code", self._personal["code"].to_pylist())
        self.db.keep(
            "spans",
            f"""SELECT subject, min(time) AS earliest, max(time) AS latest FROM {self.relation}
            WHERE time > {-FOREVER} AND NOT {personal} GROUP BY subject""",
        )
        return self._periods("spans")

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
