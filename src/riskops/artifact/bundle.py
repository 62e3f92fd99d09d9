"""What a version holds: the model, its spec, its evidence and its report, under one digest."""

import hashlib
import json
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from riskops.artifact.documents import (
    DOCUMENTS,
    FORMAT,
    MANIFEST,
    Manifest,
    model_files,
    read_model,
)
from riskops.artifact.record import Record
from riskops.artifact.upgrades import UPGRADES
from riskops.core.errors import RefusedError, RiskopsError
from riskops.core.files import write_private
from riskops.core.libraries import library_versions
from riskops.evidence.evidence import Evidence
from riskops.evidence.profile import Profile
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
    time_zone: str | None = None
    """Its source's, if that was stated on the ledger and not in the spec."""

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
        parts = {
            "spec": spec.resolved(),
            "evidence": evidence,
            "profile": profile,
            "record": record,
        }
        files = {
            f"{name}.json": part.model_dump_json(indent=1).encode() for name, part in parts.items()
        }
        return cls.sealed(files | model_files(model) | {REPORT: report.encode()})

    @classmethod
    def sealed(cls, files: dict[str, bytes]) -> Self:
        """Files of the current format, with a manifest that lists them."""
        files = {name: content for name, content in files.items() if name != MANIFEST}
        manifest = Manifest(riskops=library_versions()["riskops"], files=_checksums(files))
        return cls(files | {MANIFEST: manifest.model_dump_json(indent=1).encode()})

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
            is_whole = bool(parts) and self._agrees_with_manifest()
        except (AttributeError, KeyError, TypeError, ValueError):
            is_whole = False
        if not (is_whole and all(re.fullmatch(FILE_NAME, name) for name in self.files)):
            raise RiskopsError(
                "The registry cannot read these files as a model. "
                "Train with the version of riskops that the registry runs."
            )
        return self

    def _agrees_with_manifest(self) -> bool:
        others = {name: content for name, content in self.files.items() if name != MANIFEST}
        if MANIFEST not in self.files:
            return True
        return Manifest.model_validate_json(self.files[MANIFEST]).files == _checksums(others)

    @cached_property
    def digest(self) -> str:
        listing = json.dumps(_checksums(self.files), sort_keys=True)
        return hashlib.sha256(listing.encode()).hexdigest()

    @cached_property
    def format(self) -> int:
        found = json.loads(self.files[MANIFEST])["format"] if MANIFEST in self.files else 1
        if found > FORMAT:
            raise RiskopsError(
                f"The version is stored in format {found}, and this riskops reads up to {FORMAT}. "
                "Upgrade riskops."
            )
        return int(found)

    @cached_property
    def current(self) -> dict[str, bytes]:
        """The files as the current format would hold them."""
        if self.format == FORMAT:
            return self.files
        documents = {name: json.loads(self.files[name]) for name in DOCUMENTS if name in self.files}
        for earlier in range(self.format, FORMAT):
            UPGRADES[earlier](documents)
        return self.files | {name: json.dumps(each).encode() for name, each in documents.items()}

    @property
    def lineage(self) -> tuple[str, ...]:
        """The digests of the versions that this one corrects, then its own."""
        return (*self.record.recalibrated_from, self.digest)

    @cached_property
    def spec(self) -> Spec:
        spec = Spec.model_validate_json(self.current["spec.json"])
        if self.time_zone is None:
            return spec
        return spec.model_copy(update={"data": spec.data.changed(time_zone=self.time_zone)})

    @cached_property
    def model(self) -> RiskModel:
        model = read_model(self.current)
        if self.time_zone is None:
            return model
        return replace(model, plan=model.plan.in_zone(self.time_zone))

    @cached_property
    def cutoffs(self) -> dict[str, Cutoff]:
        """The model's cut-offs, without the cost of loading it."""
        stored = json.loads(self.current["model.json"])["cutoffs"]
        return {name: Cutoff.model_validate(cutoff) for name, cutoff in stored.items()}

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence.model_validate_json(self.current["evidence.json"])

    @cached_property
    def profile(self) -> Profile:
        return Profile.model_validate_json(self.current["profile.json"])

    @cached_property
    def record(self) -> Record:
        return Record.model_validate_json(self.current["record.json"])


def _checksums(files: dict[str, bytes]) -> dict[str, str]:
    return {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
