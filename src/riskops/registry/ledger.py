"""The ledger: who did what, when and why. Each entry's hash covers the entry before it."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import UTC, datetime
from typing import Literal

import sqlalchemy as sa

Action = Literal[
    "registered", "approved", "rejected", "withdrew", "rolled back", "set challenger",
    "cleared challenger", "refused", "set roles", "set password", "set time zone",
]  # fmt: skip


@dataclass(frozen=True)
class Entry:
    actor: str
    signed_in: bool
    """False where the name is only asserted."""
    action: str
    model: str | None = None
    version: int | None = None
    digest: str | None = None
    reason: str = ""
    detail: str = "{}"
    """A JSON object, kept as the text that was hashed."""
    time: str = field(default_factory=lambda: f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}")
    position: int = 0
    previous: str = ""
    hash: str = ""

    def content_hash(self) -> str:
        content = {key: value for key, value in asdict(self).items() if key != "hash"}
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


LEDGER = sa.table("riskops_ledger", *(sa.column(each.name) for each in fields(Entry)))


def read_entries(connection: sa.Connection) -> list[Entry]:
    rows = connection.execute(LEDGER.select().order_by(LEDGER.c.position)).mappings()
    return [Entry(**{**row, "signed_in": bool(row["signed_in"])}) for row in rows]


def head(connection: sa.Connection) -> tuple[int, str]:
    """The last entry's position and hash."""
    query = sa.select(LEDGER.c.position, LEDGER.c.hash).order_by(LEDGER.c.position.desc())
    position, last = connection.execute(query.limit(1)).first() or (0, "")
    return position, last


def append(connection: sa.Connection, entry: Entry) -> Entry:
    position, previous = head(connection)
    entry = replace(entry, position=position + 1, previous=previous)
    entry = replace(entry, hash=entry.content_hash())
    connection.execute(LEDGER.insert().values(asdict(entry)))
    return entry


def check_chain(entries: Sequence[Entry]) -> str | None:
    previous = ""
    for position, entry in enumerate(entries, 1):
        if entry.position != position:
            return f"Entry {position} of the ledger is missing."
        if entry.hash != entry.content_hash():
            return f"Entry {position} of the ledger was changed after it was written."
        if entry.previous != previous:
            return f"Entry {position} of the ledger does not follow from the entry before it."
        previous = entry.hash
    return None
