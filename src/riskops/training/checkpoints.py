"""Finished folds, kept in the private store until their run is registered."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from riskops.cohort import Dataset
from riskops.core.files import write_private
from riskops.core.libraries import library_versions
from riskops.core.settings import Settings
from riskops.spec import Spec
from riskops.training.folds import Split
from riskops.training.jobs import JobResult


@dataclass(frozen=True)
class Checkpoints:
    folder: Path
    key: str

    @classmethod
    def for_run(cls, spec: Spec, dataset: Dataset, settings: Settings) -> Self:
        """A change in the spec, the data or a library starts afresh."""
        parts = (spec.fingerprint(), dataset.fingerprint, library_versions())
        return cls(
            settings.private_folder("checkpoints"), hashlib.sha256(repr(parts).encode()).hexdigest()
        )

    def _file(self, split: Split) -> Path:
        rows = hashlib.sha256(split.train.tobytes() + b"|" + split.test.tobytes()).hexdigest()
        return self.folder / f"{self.key}-{split.name}-{rows[:16]}.json"

    def load(self, split: Split) -> JobResult | None:
        with suppress(FileNotFoundError):
            return JobResult.model_validate_json(self._file(split).read_bytes())
        return None

    def save(self, split: Split, result: JobResult) -> None:
        write_private(self._file(split), result.model_dump_json().encode())

    def discard(self) -> None:
        for file in self.folder.glob(f"{self.key}-*"):
            file.unlink(missing_ok=True)
