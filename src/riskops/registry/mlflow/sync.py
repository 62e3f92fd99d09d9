"""Showing the ledger's state in MLflow's tables: versions, aliases, tags and descriptions."""

import time
from collections.abc import Mapping
from contextlib import suppress

import sqlalchemy as sa

from riskops.artifact.bundle import Bundle
from riskops.core.errors import RefusedError, RiskopsError
from riskops.registry.description import LIMIT, describe, text
from riskops.registry.schema import ALIASES, EXPERIMENTS, MODELS, RUNS, TAGS, VERSIONS
from riskops.registry.state import CHAMPION, LedgerState, Model, Version
from riskops.registry.storage import SEALED, Storage

REJECTED = "rejected"
"""The tag by which a reviewer rejects a version."""

_PATHS = (
    (VERSIONS, "source"),
    (VERSIONS, "storage_location"),
    (RUNS, "artifact_uri"),
    (EXPERIMENTS, "artifact_location"),
)


def require_free_name(connection: sa.Connection, state: LedgerState, name: str) -> None:
    location = connection.scalar(
        sa.select(EXPERIMENTS.c.artifact_location).where(EXPERIMENTS.c.name == name)
    )
    model = connection.scalar(sa.select(MODELS.c.name).where(MODELS.c.name == name))
    foreign = location is not None and not location.endswith(f"/artifacts/{SEALED}/{name}")
    if name == "Default" or foreign or (model and name not in state.models):
        raise RefusedError(
            f"MLflow has a model or experiment `{name}` that riskops does not manage. "
            "Give the spec another name."
        )


def follow_move(connection: sa.Connection, storage: Storage, state: LedgerState) -> None:
    """MLflow stores absolute paths. Mend them if the store's folder was moved or restored."""
    places = sa.select(EXPERIMENTS.c.name, EXPERIMENTS.c.artifact_location)
    for name, old in connection.execute(places).all():
        new = (storage.artifacts / SEALED / name).as_uri()
        versions = state.models[name].versions.values() if name in state.models else ()
        if (
            old == new
            or not versions
            or not all(storage.model_folder(v).exists() for v in versions)
        ):
            continue
        for table, column in _PATHS:
            path = table.c[column]
            beneath = sa.or_(path == old, path.startswith(f"{old}/", autoescape=True))
            moved = {column: sa.func.replace(path, old, new)}
            connection.execute(table.update().where(beneath).values(moved))


def next_number(connection: sa.Connection, state: LedgerState, name: str) -> int:
    """Past any version that was added or deleted behind the ledger's back."""
    listed = connection.scalars(sa.select(VERSIONS.c.version).where(VERSIONS.c.name == name))
    return max([0, *listed, *state.models.get(name, Model()).versions]) + 1


def add_version(connection: sa.Connection, storage: Storage, version: Version, about: str) -> None:
    now, source = int(time.time() * 1000), storage.model_folder(version).as_uri()
    shared = {"name": version.name, "creation_time": now, "last_updated_time": now}
    latest = {"description": text(about, LIMIT // 6), "last_updated_time": now}
    update = MODELS.update().where(MODELS.c.name == version.name).values(latest)
    if not connection.execute(update).rowcount:
        connection.execute(MODELS.insert().values(shared | latest))
    row = {"version": version.number, "user_id": version.author, "run_id": version.run}
    row |= {"source": source, "storage_location": source, "current_stage": "None"}
    connection.execute(VERSIONS.insert().values({**shared, **row, "status": "READY"}))


def sync_aliases(connection: sa.Connection, name: str, model: Model) -> None:
    connection.execute(ALIASES.delete().where(ALIASES.c.name == name))
    for alias, number in model.aliases.items():
        connection.execute(ALIASES.insert().values(name=name, alias=alias, version=number))


def sync_version(
    connection: sa.Connection, storage: Storage, state: LedgerState, version: Version
) -> None:
    page = _review_page(storage, state.models[version.name], version)
    rejection = version.decided if version.status == "rejected" else None
    tags = {
        "riskops.status": version.status,
        "riskops.author": version.author,
        "riskops.approver": version.approver,
        REJECTED: rejection.reason if rejection else None,
    }
    set_tags(connection, version, tags)
    connection.execute(VERSIONS.update().where(_is(VERSIONS, version)).values(description=page))


def set_tags(connection: sa.Connection, version: Version, tags: Mapping[str, str | None]) -> None:
    connection.execute(TAGS.delete().where(_is(TAGS, version), TAGS.c.key.in_(list(tags))))
    row = {"name": version.name, "version": version.number}
    for key, value in tags.items():
        if value:
            connection.execute(TAGS.insert().values({**row, "key": key, "value": value}))


def _review_page(storage: Storage, model: Model, version: Version) -> str:
    """The description, by the files, the champion and the policy as they stand."""
    compared = model.holder(CHAMPION)
    if compared in (None, version):
        earlier = [number for number in model.versions if number < version.number]
        compared = model.version(earlier[-1]) if earlier else None
    other: tuple[Version, Bundle] | None = None
    with suppress(RefusedError):
        other = (compared, storage.bundle(compared)) if compared else None
    try:
        bundle = storage.bundle(version)
        return describe(version, bundle, storage.policy().judge(bundle), other)
    except RiskopsError as error:
        return f"### Cannot be approved\n\n{text(error, 500)}"


def _is(table: sa.TableClause, version: Version) -> sa.ColumnElement[bool]:
    return sa.and_(table.c.name == version.name, table.c.version == version.number)
