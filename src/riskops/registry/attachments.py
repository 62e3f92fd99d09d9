"""Later results, kept beside a version's sealed files. None is ever overwritten."""

import re
from datetime import UTC, datetime
from pathlib import Path

from riskops.artifact.bundle import FILE_NAME
from riskops.core.errors import RiskopsError
from riskops.core.files import write_private
from riskops.registry.mlflow.sync import set_tags
from riskops.registry.state import User, Version
from riskops.registry.storage import Storage


def add_attachment(
    storage: Storage, version: Version, name: str, content: bytes, user: User
) -> None:
    if not re.fullmatch(FILE_NAME, name):
        raise RiskopsError(
            "An attachment's name holds up to 120 letters, digits, `.`, `_` and `-`, and starts "
            "with a letter or digit."
        )
    with storage.database.transaction(writing=True) as connection:
        now, latest = datetime.now(UTC), latest_attachments(storage, version).get(name)
        if not (latest and latest.read_bytes() == content):
            _folder(storage, version).mkdir(exist_ok=True)
            write_private(_folder(storage, version) / f"{now:%Y%m%dT%H%M%S.%f}-{name}", content)
        note = f"{now:%Y-%m-%d %H:%M} UTC by {user.name}"
        set_tags(connection, version, {f"riskops.attached.{name}": note})


def latest_attachments(storage: Storage, version: Version) -> dict[str, Path]:
    files = sorted(_folder(storage, version).glob("[0-9]*-*"))
    return {file.name.partition("-")[2]: file for file in files}


def _folder(storage: Storage, version: Version) -> Path:
    return storage.run_folder(version.name, version.run) / "attached"
