"""One registry's database and files, and the checks that they agree with its ledger."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from riskops.artifact.bundle import FOLDER, MODEL_PATH, Bundle
from riskops.core.errors import RefusedError
from riskops.core.settings import Settings
from riskops.registry import ledger
from riskops.registry.database import RegistryDatabase, database_url
from riskops.registry.mlflow.tables import read_aliases
from riskops.registry.policy import Policy, read_policy
from riskops.registry.state import CHALLENGER, CHAMPION, LedgerState, Standing, Version

SEALED = "riskops"
"""The folder, among the artifacts, that only riskops writes to."""


class Storage:
    def __init__(self, settings: Settings, uri: str | None = None) -> None:
        """By default the database at RISKOPS_DATABASE_URI, or else the one in RISKOPS_HOME."""
        self.settings, home = settings, settings.private_folder().parent
        uri = uri or settings.database_uri
        embedded = sa.URL.create("sqlite", database=str(home / "mlflow.db"))
        self.database = RegistryDatabase(database_url(uri) if uri else embedded)
        self.database.migrate(settings)
        self.folder = self.database.file.parent if self.database.file else home
        self.artifacts = self.folder / "artifacts"
        self._cached_state = (0, ""), LedgerState([])
        self._verified_files: dict[Version, object] = {}

    def policy(self) -> Policy:
        """As it stands now."""
        return read_policy(self.folder, self.settings)

    def state(self, connection: sa.Connection | None = None) -> LedgerState:
        """The state that the verified ledger gives. It is cached until the ledger grows."""
        if connection is None:
            with self.database.transaction() as connection:
                return self.state(connection)
        known, head = self._cached_state, ledger.head(connection)
        if known[0] != head:
            known = self._cached_state = head, _verified(connection)
        return known[1]

    @contextmanager
    def write_transaction(self) -> Iterator[tuple[sa.Connection, LedgerState]]:
        """The write lock, with a state that the caller may change, read from the whole ledger."""
        with self.database.transaction(writing=True) as connection:
            yield connection, _verified(connection)

    def experiment_folder(self, name: str) -> Path:
        return self.artifacts / SEALED / name

    def run_folder(self, name: str, run: str) -> Path:
        return self.experiment_folder(name) / run / "artifacts"

    def model_folder(self, version: Version) -> Path:
        return self.run_folder(version.name, version.run) / MODEL_PATH

    def bundle(self, version: Version) -> Bundle:
        try:
            bundle = Bundle.read(self.model_folder(version) / FOLDER)
        except OSError as error:
            raise RefusedError(
                f"The files of {version} cannot be read: {error.strerror}."
            ) from None
        return bundle.verified(version.digest, str(version))

    def check_files(self, version: Version) -> str | None:
        """Files are digested again only once the file system says that they were touched."""
        try:
            files = sorted((self.model_folder(version) / FOLDER).iterdir())
            stamp: object = [(f.name, (s := f.stat()).st_size, s.st_ctime_ns) for f in files]
        except OSError:
            stamp = object()
        if self._verified_files.get(version) != stamp:
            try:
                self.bundle(version)
            except RefusedError as error:
                return str(error)
            self._verified_files[version] = stamp
        return None

    def standings(self) -> dict[str, Standing]:
        with self.database.transaction() as connection:
            state, aliases = self.state(connection), read_aliases(connection)

        def fault(version: Version | None, alias: str) -> str | None:
            if version and aliases.get((version.name, alias)) != version.number:
                return (
                    f"The ledger's {alias} is {version}, but the alias was changed outside "
                    "riskops. A reviewer can fix this by approving a version."
                )
            return self.check_files(version) if version else None

        standings = {}
        for name, model in state.models.items():
            champion, challenger = model.by_alias(CHAMPION), model.by_alias(CHALLENGER)
            why = fault(champion, CHAMPION)
            standings[name] = Standing(
                None if why else champion,
                None if fault(challenger, CHALLENGER) else challenger,
                why,
                tuple(n for n, version in model.versions.items() if version.status == "withdrawn"),
            )
        return standings


def _verified(connection: sa.Connection) -> LedgerState:
    entries = ledger.read_entries(connection)
    if fault := ledger.check_chain(entries):
        raise RefusedError(f"{fault} Restore the registry's database from a backup.")
    return LedgerState(entries)
