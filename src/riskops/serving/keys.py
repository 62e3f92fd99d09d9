"""Callers' keys. Only their digests are stored."""

import hashlib
import os
import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from riskops.core.errors import RiskopsError, did_you_mean
from riskops.core.frozen import Frozen
from riskops.core.migrations import Migrations
from riskops.core.settings import VARIABLES, Settings
from riskops.prediction_log.database import DatabaseSchema, Transaction, open_database

KEY_SCHEMA = DatabaseSchema(
    "The keys",
    Migrations("keys", Path(__file__).with_name("migrations"), ("api_keys",)),
    ("secrets", "keys.db"),
)
FROM_ENVIRONMENT = VARIABLES["api_key"]
BATCH = "daily batch"
"""Two callers in the log whose names no stored key can take."""
_MIN_LENGTH = 16


class Key(Frozen):
    name: str
    """The caller, as the log records it."""
    models: tuple[str, ...] = ()
    """The models that it may call; all of them if none is named."""
    created: datetime | None = None
    revoked: datetime | None = None

    def allows(self, model: str) -> bool:
        return not self.models or model in self.models


_STORED = TypeAdapter(dict[str, Key])


def digest(secret: bytes) -> str:
    """A key is too random to guess, so a slow hash would add nothing."""
    return hashlib.sha256(secret).hexdigest()


def require_strong(settings: Settings) -> None:
    """The key in the environment is the one that people choose, so the one to be guessed."""
    secret = (settings.api_key or "").strip()
    if 0 < len(secret) < _MIN_LENGTH:
        raise RiskopsError(
            f"Beyond loopback, the key in {FROM_ENVIRONMENT} needs {_MIN_LENGTH} characters. Make "
            "one with `openssl rand -hex 24`, or unset it and use `riskops keys add`."
        )


class KeyStore:
    def __init__(self, settings: Settings) -> None:
        self._database = open_database(KEY_SCHEMA, settings)
        self._import(KEY_SCHEMA.file(settings).with_name("keys.json"), settings)
        secret = (settings.api_key or "").strip()
        self.from_settings = (
            {digest(os.fsencode(secret)): Key(name=FROM_ENVIRONMENT)} if secret else {}
        )

    def stored(self) -> dict[str, Key]:
        """Every key ever made, under its digest."""
        with self._database.transaction(write=False) as db:
            return _stored(db)

    def close(self) -> None:
        self._database.close()

    def valid(self) -> dict[str, Key]:
        return self.from_settings | {d: key for d, key in self.stored().items() if not key.revoked}

    def add(self, name: str, models: Sequence[str] = ()) -> str:
        """Make a key, and give its secret, which cannot be had again."""
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}", name) or name == FROM_ENVIRONMENT:
            raise RiskopsError(
                "A key's name holds up to 64 letters, digits, `_`, `.`, `@` and `-`."
            )
        secret = f"rk_{secrets.token_hex(24)}"
        with self._database.transaction(alone=True) as db:
            if any(key.name == name and not key.revoked for key in _stored(db).values()):
                raise RiskopsError(
                    f"There is a key `{name}` already. Revoke it, or use another name."
                )
            _save(db, digest(secret.encode()), Key(name=name, models=tuple(models), created=_now()))
        return secret

    def revoke(self, name: str) -> None:
        with self._database.transaction(alone=True) as db:
            keys = _stored(db)
            valid = {key.name: hashed for hashed, key in keys.items() if not key.revoked}
            if name not in valid:
                raise RiskopsError(f"There is no valid key `{name}`.{did_you_mean(name, valid)}")
            _save(db, valid[name], keys[valid[name]].model_copy(update={"revoked": _now()}))

    def _import(self, file: Path, settings: Settings) -> None:
        """Take over the file that riskops 0.1.0 kept, which then goes among the backups."""
        try:
            keys = _STORED.validate_json(file.read_bytes())
        except FileNotFoundError:
            return
        except (ValidationError, OSError):
            raise RiskopsError(
                f"Cannot read {file}. Restore it, or delete it and add keys."
            ) from None
        with self._database.transaction(alone=True) as db:
            for hashed in sorted(keys.keys() - _stored(db).keys(), key=list(keys).index):
                _save(db, hashed, keys[hashed])
        with suppress(FileNotFoundError):  # Another worker was first.
            file.rename(settings.private_folder("backups") / file.name)


def _stored(db: Transaction) -> dict[str, Key]:
    rows = db.execute("SELECT digest, description FROM api_keys ORDER BY number")
    return {hashed: Key.model_validate_json(description) for hashed, description in rows}


def _save(db: Transaction, hashed: str, key: Key) -> None:
    db.execute(
        "INSERT INTO api_keys (digest, description) VALUES (?, ?) "
        "ON CONFLICT (digest) DO UPDATE SET description = excluded.description",
        (hashed, key.model_dump_json()),
    )


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)
