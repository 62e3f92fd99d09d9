"""Checking the ledger, and everything that should agree with it."""

from dataclasses import dataclass

from riskops.registry.ledger import Entry, check_chain, read_entries
from riskops.registry.mlflow.tables import incomplete_versions, read_aliases, read_versions
from riskops.registry.state import LedgerState
from riskops.registry.storage import Storage


@dataclass(frozen=True)
class Audit:
    entries: list[Entry]
    faults: list[str]
    head: str
    """The last entry's hash. Kept elsewhere, it shows later that nothing was rewritten."""


def audit_storage(storage: Storage) -> Audit:
    with storage.database.transaction() as connection:
        entries, aliases = read_entries(connection), read_aliases(connection)
        listed, incomplete = read_versions(connection), incomplete_versions(connection)
    head = entries[-1].hash if entries else ""
    if fault := check_chain(entries):
        return Audit(entries, [fault], head)
    state = LedgerState(entries)
    recorded = {(version.name, version.number) for version in state.versions()}
    held = {(name, a): n for name, model in state.models.items() for a, n in model.aliases.items()}
    faults = [fault for version in state.versions() if (fault := storage.check_files(version))]
    faults += [
        f"{name}/{number} is in {'MLflow' if (name, number) in listed else 'the ledger'} only."
        for name, number in sorted((listed - incomplete - recorded) | (recorded - listed))
        if name in state.models
    ]
    faults += [
        f"The alias `{alias}` of `{name}` is on version {aliases.get((name, alias), 'none')} in "
        f"MLflow, but on {held.get((name, alias), 'none')} in the ledger."
        for name, alias in sorted(aliases | held)
        if name in state.models and aliases.get((name, alias)) != held.get((name, alias))
    ]
    return Audit(entries, faults, head)
