"""`audit`: show, verify and export the ledger."""

import json
import os
from dataclasses import asdict, fields, replace
from pathlib import Path

import pyarrow as pa

from riskops.core.errors import RiskopsError, did_you_mean
from riskops.core.files import write_private
from riskops.core.settings import Settings
from riskops.registry.audit import Audit
from riskops.registry.client import Registry
from riskops.registry.ledger import Entry
from riskops.sources.tables.writing import write_table


def audit(
    name: str | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    contains: str | None = None,
    settings: Settings | None = None,
) -> Audit:
    """Read the ledger, and verify it against the aliases and the sealed files.

    Args:
        name: Give only this model's entries. The whole registry is still verified.
        out: A .csv or .jsonl file to export the entries to.
        contains: The `head` of an earlier audit, which the ledger must still hold.
        settings: The store and the user. By default, those that the environment names.

    Returns:
        The `entries`, the `faults` found, and the `head`: the last entry's hash.

    Raises:
        RiskopsError: The ledger has no such model, or `out` cannot be written.

    Example:
        >>> result = riskops.audit("readmission")
        >>> result.entries[0].action, result.faults
        ('registered', [])
    """
    result = Registry(Settings.resolve(settings)).audit()
    if contains is not None and contains not in {entry.hash for entry in result.entries}:
        fault = "No entry has that hash: the ledger was cut short or rewritten since."
        result = replace(result, faults=[*result.faults, fault])
    if name is not None:
        known = {entry.model for entry in result.entries if entry.model}
        if name not in known:
            raise RiskopsError(f"The ledger has no model `{name}`.{did_you_mean(name, known)}")
        result = replace(result, entries=[e for e in result.entries if e.model == name])
    if out is not None:
        _export(result.entries, Path(out))
    return result


def _export(entries: list[Entry], out: Path) -> None:
    if out.suffix.lower() == ".jsonl":
        lines = (json.dumps(asdict(entry), sort_keys=True) + "\n" for entry in entries)
        write_private(out, "".join(lines).encode())
    elif out.suffix.lower() == ".csv":
        columns = {f.name: [getattr(entry, f.name) for entry in entries] for f in fields(Entry)}
        write_table([pa.table(columns)], out)
    else:
        raise RiskopsError(f"Cannot write {out}. Name a .csv or .jsonl file.")
