"""Callers' keys. Only their digests are stored."""

import hashlib
import os
import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime

from filelock import FileLock
from pydantic import TypeAdapter, ValidationError

from riskops.core.errors import RiskopsError, did_you_mean
from riskops.core.files import write_private
from riskops.core.frozen import Frozen
from riskops.core.settings import VARIABLES, Settings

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
        self._file = settings.private_folder("secrets") / "keys.json"
        secret = (settings.api_key or "").strip()
        self.from_settings = (
            {digest(os.fsencode(secret)): Key(name=FROM_ENVIRONMENT)} if secret else {}
        )

    def stored(self) -> dict[str, Key]:
        """Every key ever made, under its digest."""
        file = self._file
        try:
            return _STORED.validate_json(file.read_bytes()) if file.exists() else {}
        except (ValidationError, OSError):
            raise RiskopsError(
                f"Cannot read {file}. Restore it, or delete it and add keys."
            ) from None

    def last_change(self) -> int:
        return self._file.stat().st_mtime_ns if self._file.exists() else 0

    def valid(self) -> dict[str, Key]:
        return self.from_settings | {d: key for d, key in self.stored().items() if not key.revoked}

    def add(self, name: str, models: Sequence[str] = ()) -> str:
        """Make a key, and give its secret, which cannot be had again."""
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}", name) or name == FROM_ENVIRONMENT:
            raise RiskopsError(
                "A key's name holds up to 64 letters, digits, `_`, `.`, `@` and `-`."
            )
        secret = f"rk_{secrets.token_hex(24)}"
        with self._changing() as keys:
            if any(key.name == name and not key.revoked for key in keys.values()):
                raise RiskopsError(
                    f"There is a key `{name}` already. Revoke it, or use another name."
                )
            keys[digest(secret.encode())] = Key(name=name, models=tuple(models), created=_now())
        return secret

    def revoke(self, name: str) -> None:
        with self._changing() as keys:
            valid = {key.name: hashed for hashed, key in keys.items() if not key.revoked}
            if name not in valid:
                raise RiskopsError(f"There is no valid key `{name}`.{did_you_mean(name, valid)}")
            keys[valid[name]] = keys[valid[name]].model_copy(update={"revoked": _now()})

    @contextmanager
    def _changing(self) -> Iterator[dict[str, Key]]:
        with FileLock(self._file.with_suffix(".lock")):
            keys = self.stored()
            yield keys
            write_private(self._file, _STORED.dump_json(keys, indent=1))


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)
