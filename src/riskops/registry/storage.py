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
from riskops.registry.policy import Policy, read_policy
from riskops.registry.schema import ALIASES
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
        self.database.migrate()
        self.folder = self.database.file.parent if self.database.file else home
        self.artifacts = self.folder / "artifacts"
        self._known = (0, ""), LedgerState([])
        self._intact: dict[Version, object] = {}

    def policy(self) -> Policy:
        """As it stands now."""
        return read_policy(self.folder, self.settings)

    def state(self, connection: sa.Connection | None = None) -> LedgerState:
        """The verified ledger, summed up. It is read again only once it has grown."""
        if connection is None:
            with self.database.transaction() as connection:
                return self.state(connection)
        known, head = self._known, ledger.head(connection)
        if known[0] != head:
            known = self._known = head, _verified(connection)
        return known[1]

    @contextmanager
    def changing(self) -> Iterator[tuple[sa.Connection, LedgerState]]:
        """A turn at writing, with a state of the caller's own from the whole ledger."""
        with self.database.transaction(writing=True) as connection:
            yield connection, _verified(connection)

    def run_folder(self, name: str, run: str) -> Path:
        return self.artifacts / SEALED / name / run / "artifacts"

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

    def file_fault(self, version: Version) -> str | None:
        """Files are digested again only once the file system says that they were touched."""
        try:
            files = sorted((self.model_folder(version) / FOLDER).iterdir())
            stamp: object = [(f.name, (s := f.stat()).st_size, s.st_ctime_ns) for f in files]
        except OSError:
            stamp = object()
        if self._intact.get(version) != stamp:
            try:
                self.bundle(version)
            except RefusedError as error:
                return str(error)
            self._intact[version] = stamp
        return None

    def standings(self) -> dict[str, Standing]:
        with self.database.transaction() as connection:
            state, aliases = self.state(connection), read_aliases(connection)

        def fault(version: Version | None, alias: str) -> str | None:
            if version and aliases.get((version.name, alias)) != version.number:
                return (
                    f"The ledger's {alias} is {version}, but the alias was changed outside "
                    "riskops. A reviewer can mend this by approving a version."
                )
            return self.file_fault(version) if version else None

        standings = {}
        for name, model in state.models.items():
            champion, challenger = model.holder(CHAMPION), model.holder(CHALLENGER)
            why = fault(champion, CHAMPION)
            standings[name] = Standing(
                None if why else champion,
                None if fault(challenger, CHALLENGER) else challenger,
                why,
                tuple(n for n, version in model.versions.items() if version.status == "withdrawn"),
            )
        return standings


def read_aliases(connection: sa.Connection) -> dict[tuple[str, str], int]:
    return {(name, alias): number for name, alias, number in connection.execute(ALIASES.select())}


def _verified(connection: sa.Connection) -> LedgerState:
    entries = ledger.read_entries(connection)
    if fault := ledger.chain_fault(entries):
        raise RefusedError(f"{fault} Restore the registry's database from a backup.")
    return LedgerState(entries)
