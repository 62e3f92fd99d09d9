"""A copy of the champions being served, for an endpoint that starts while the registry is down."""

import json
import shutil
from collections.abc import Iterable, Iterator

from filelock import FileLock

from riskops.artifact.bundle import Bundle
from riskops.core.files import write_private
from riskops.core.settings import Settings
from riskops.registry.client import Version
from riskops.serving.scorer import Scorer

_INDEX = "champions.json"
_WAIT_SECONDS = 30


class LastVerified:
    """Kept in the private store, and checked again against each version's digest when read."""

    def __init__(self, settings: Settings) -> None:
        self._folder = settings.private_folder("served")
        self._lock = FileLock(self._folder / "lock", _WAIT_SECONDS)
        self._saved: set[Version] | None = None

    def save(self, champions: Iterable[Scorer]) -> None:
        """These and no others, so that a withdrawn version cannot come back."""
        bundles = {each.version: each.bundle for each in champions}
        if bundles.keys() == self._saved:
            return
        with self._lock:
            digests = {version.digest for version in bundles}
            for old in (f for f in self._folder.iterdir() if f.is_dir() and f.name not in digests):
                shutil.rmtree(old)
            for version, bundle in bundles.items():
                if not (self._folder / version.digest).exists():
                    bundle.write(self._folder / "draft")
                    (self._folder / "draft").rename(self._folder / version.digest)
            index = [vars(version) | {"decided": None, "aliases": None} for version in bundles]
            write_private(self._folder / _INDEX, json.dumps(index).encode())
        self._saved = set(bundles)

    def versions(self) -> Iterator[Version]:
        if (file := self._folder / _INDEX).exists():
            yield from (Version(**each | {"aliases": ()}) for each in json.loads(file.read_text()))

    def load(self, version: Version) -> Bundle:
        with self._lock:
            return Bundle.read(self._folder / version.digest).verified(version.digest, str(version))
