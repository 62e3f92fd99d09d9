"""The registry, as the other packages see it."""

import logging
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.artifacts import download_artifacts
from mlflow.entities.model_registry import ModelVersion

from riskops.core import settings
from riskops.core.errors import RefusedError, RiskopsError, did_you_mean
from riskops.evidence.gates import judge_gates
from riskops.registry.bundle import FOLDER, Bundle
from riskops.registry.runs import MODEL_PATH, log_run

CHAMPION = "champion"
POLICY = {"better than chance": "model.auroc.lower > 0.55"}


@dataclass(frozen=True)
class Version:
    name: str
    number: int
    author: str
    digest: str
    approver: str | None
    aliases: tuple[str, ...]
    source: str

    def __str__(self) -> str:
        return f"{self.name}/{self.number}"


class Registry:
    """The server at MLFLOW_TRACKING_URI, or else the store in RISKOPS_HOME."""

    def __init__(self) -> None:
        logging.getLogger("mlflow").setLevel(logging.WARNING)
        self._artifacts = (
            None if "MLFLOW_TRACKING_URI" in os.environ else settings.home() / "artifacts"
        )
        self.uri = os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{settings.home()}/mlflow.db"
        self._lock = FileLock(settings.private_folder() / "registry.lock")
        with self._lock:
            self._client = MlflowClient(self.uri, self.uri)

    def register(self, bundle: Bundle) -> Version:
        """Log the run, and only then create the version, so that none is ever half there."""
        name, author, client = bundle.spec.name, settings.asserted_user(), self._client
        with self._lock:
            found = client.get_experiment_by_name(name)
            location = (self._artifacts / name).as_uri() if self._artifacts else None
            experiment = found.experiment_id if found else client.create_experiment(name, location)
            run = log_run(client, experiment, bundle, author)
            if name not in self._models():
                client.create_registered_model(
                    name, {"riskops": "managed"}, bundle.spec.description
                )
            source = f"{client.get_run(run).info.artifact_uri}/{MODEL_PATH}"
            tags = {"riskops.author": author, "riskops.digest": bundle.digest}
            return _version(client.create_model_version(name, source, run, tags), {})

    def versions(self) -> list[Version]:
        return [
            _version(found, aliases)
            for name, aliases in sorted(self._models().items())
            for found in self._client.search_model_versions(f"name = '{name}'")[::-1]
        ]

    def champions(self) -> list[Version]:
        return [v for v in self.versions() if CHAMPION in v.aliases and v.approver]

    def resolve(self, reference: str) -> Version:
        """`name` is that model's champion, and `name/3` its third version."""
        name, _, number = reference.partition("/")
        known = self.versions()
        versions = [version for version in known if version.name == name]
        if not versions:
            hint = did_you_mean(name, {version.name for version in known})
            raise RiskopsError(f"There is no model `{name}` in the registry.{hint}")
        for version in versions:
            if str(version.number) == number or (not number and version in self.champions()):
                return version
        newest = max(versions, key=lambda version: version.number)
        if number:
            raise RiskopsError(f"`{name}` has no version {number}. The newest is {newest}.")
        raise RiskopsError(f"`{name}` has no approved version. Next: riskops approve {newest}")

    def load(self, version: Version) -> Bundle:
        with tempfile.TemporaryDirectory() as folder:
            path = download_artifacts(
                f"{version.source}/{FOLDER}", dst_path=folder, tracking_uri=self.uri
            )
            bundle = Bundle.read(Path(path))
        if bundle.digest != version.digest:
            raise RefusedError(f"The files of {version} have changed since it was registered.")
        return bundle

    def approve(self, version: Version) -> Version:
        user, bundle = settings.asserted_user(), self.load(version)
        gates = [
            *judge_gates(bundle.spec.gates, bundle.evidence),
            *judge_gates(POLICY, bundle.evidence),
        ]
        reasons = [f"it failed the gate `{g.name}` ({g.reading})" for g in gates if not g.passed]
        if user.casefold() == version.author.casefold():
            reasons.append(f"{user} is its author, and a second person must review it")
        if reasons:
            raise RefusedError(f"{version} cannot be approved: {'; '.join(reasons)}.")
        number = str(version.number)
        self._client.set_model_version_tag(version.name, number, "riskops.approver", user)
        self._client.set_registered_model_alias(version.name, CHAMPION, number)
        return self.resolve(str(version))

    def _models(self) -> dict[str, dict[str, str]]:
        managed = self._client.search_registered_models("tags.riskops = 'managed'", 1000)
        return {model.name: model.aliases for model in managed}


def _version(found: ModelVersion, aliases: dict[str, str]) -> Version:
    return Version(
        name=found.name,
        number=int(found.version),
        author=found.tags["riskops.author"],
        digest=found.tags["riskops.digest"],
        approver=found.tags.get("riskops.approver"),
        aliases=tuple(
            alias for alias, number in aliases.items() if int(number) == int(found.version)
        ),
        source=str(found.source),
    )
