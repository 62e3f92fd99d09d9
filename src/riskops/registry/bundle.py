"""What a version holds: the model, its spec, its evidence and its report, under one digest."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from riskops.evidence.evidence import Evidence
from riskops.evidence.profile import Profile
from riskops.evidence.record import Record
from riskops.model import RiskModel
from riskops.spec import Spec

FOLDER = "riskops"
REPORT = "report.html"


@dataclass(frozen=True)
class Bundle:
    """Files held in memory, so that what is parsed is exactly what was digested."""

    files: dict[str, bytes]

    @classmethod
    def of(
        cls,
        spec: Spec,
        model: RiskModel,
        evidence: Evidence,
        profile: Profile,
        record: Record,
        report: str,
    ) -> Self:
        parts = {"spec": spec, "evidence": evidence, "profile": profile, "record": record}
        files = {
            f"{name}.json": part.model_dump_json(indent=1, exclude_unset=name == "spec").encode()
            for name, part in parts.items()
        }
        return cls(files | model.files() | {REPORT: report.encode()})

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls({file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()})

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        for name, content in self.files.items():
            (folder / name).write_bytes(content)

    @cached_property
    def digest(self) -> str:
        listing = {
            name: hashlib.sha256(content).hexdigest() for name, content in self.files.items()
        }
        return hashlib.sha256(json.dumps(listing, sort_keys=True).encode()).hexdigest()

    @cached_property
    def spec(self) -> Spec:
        return Spec.model_validate_json(self.files["spec.json"])

    @cached_property
    def model(self) -> RiskModel:
        return RiskModel.from_files(self.files)

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence.model_validate_json(self.files["evidence.json"])

    @cached_property
    def profile(self) -> Profile:
        return Profile.model_validate_json(self.files["profile.json"])

    @cached_property
    def record(self) -> Record:
        return Record.model_validate_json(self.files["record.json"])
