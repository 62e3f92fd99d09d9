"""What a version holds: the model, its spec, its evidence and its report, under one digest."""

import hashlib
import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from riskops.core.errors import RefusedError, RiskopsError
from riskops.core.files import write_private
from riskops.evidence.evidence import Evidence
from riskops.evidence.profile import Profile
from riskops.evidence.record import Record
from riskops.model import RiskModel
from riskops.model.cutoffs import Cutoff
from riskops.spec import Spec

MODEL_PATH = "model"
FOLDER = "riskops"
FILE_NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,119}"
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
            write_private(folder / name, content)

    def verified(self, digest: str, title: str) -> Self:
        if self.digest != digest:
            raise RefusedError(f"The files of {title} have changed since it was registered.")
        return self

    def readable(self) -> Self:
        """Refuses files from elsewhere that do not make a version."""
        try:
            parts = self.spec, self.evidence, self.profile, self.record, self.cutoffs
        except (KeyError, TypeError, ValueError):
            parts = None
        if not (parts and all(re.fullmatch(FILE_NAME, name) for name in self.files)):
            raise RiskopsError(
                "The registry cannot read these files as a model. "
                "Train with the version of riskops that the registry runs."
            )
        return self

    @cached_property
    def digest(self) -> str:
        listing = {
            name: hashlib.sha256(content).hexdigest() for name, content in self.files.items()
        }
        return hashlib.sha256(json.dumps(listing, sort_keys=True).encode()).hexdigest()

    @property
    def lineage(self) -> tuple[str, ...]:
        """The digests of the versions that this one corrects, then its own."""
        return (*self.record.recalibrated_from, self.digest)

    @cached_property
    def spec(self) -> Spec:
        return Spec.model_validate_json(self.files["spec.json"])

    @cached_property
    def model(self) -> RiskModel:
        return RiskModel.from_files(self.files)

    @cached_property
    def cutoffs(self) -> dict[str, Cutoff]:
        """The model's cut-offs, without the cost of loading it."""
        stored = json.loads(self.files["model.json"])["cutoffs"]
        return {name: Cutoff.model_validate(cutoff) for name, cutoff in stored.items()}

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence.model_validate_json(self.files["evidence.json"])

    @cached_property
    def profile(self) -> Profile:
        return Profile.model_validate_json(self.files["profile.json"])

    @cached_property
    def record(self) -> Record:
        return Record.model_validate_json(self.files["record.json"])
