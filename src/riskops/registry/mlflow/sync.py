"""Showing the ledger's state in MLflow, in the ledger's transaction: aliases, tags and pages."""

from collections.abc import Mapping
from contextlib import suppress

import sqlalchemy as sa

from riskops.artifact.bundle import MODEL_PATH, Bundle
from riskops.core.errors import RefusedError, RiskopsError
from riskops.registry.description import describe, escape
from riskops.registry.mlflow.tables import (
    ALIASES,
    EXPERIMENTS,
    MANAGED_TAG,
    MODEL_TAGS,
    MODELS,
    RUNS,
    STATUS_TAG,
    VERSION_TAGS,
    VERSIONS,
)
from riskops.registry.state import CHAMPION, LedgerState, Model, Version
from riskops.registry.storage import SEALED, Storage

REJECTED = "rejected"
"""The tag by which a reviewer rejects a version."""


def is_managed(connection: sa.Connection, state: LedgerState, name: str) -> bool:
    """A name is riskops's from its first training, even if that never reached the ledger."""
    return name in state.models or _is_sealed(name, _experiment_location(connection, name))


def require_free_name(connection: sa.Connection, state: LedgerState, name: str) -> None:
    location = _experiment_location(connection, name)
    exists = connection.scalar(sa.select(MODELS.c.name).where(MODELS.c.name == name))
    tag = MODEL_TAGS.select().where(MODEL_TAGS.c.name == name, MODEL_TAGS.c.key == MANAGED_TAG)
    ours = name in state.models or (location and connection.execute(tag).first())
    if name == "Default" or (location and not _is_sealed(name, location)) or (exists and not ours):
        raise RefusedError(
            f"MLflow has a model or experiment `{name}` that riskops does not manage. "
            "Give the spec another name."
        )


def _experiment_location(connection: sa.Connection, name: str) -> str:
    query = sa.select(EXPERIMENTS.c.artifact_location).where(EXPERIMENTS.c.name == name)
    return connection.scalar(query) or ""


def _is_sealed(name: str, location: str) -> bool:
    return location.startswith("file:") and location.endswith(f"/artifacts/{SEALED}/{name}")


def update_locations(connection: sa.Connection, storage: Storage) -> None:
    """MLflow stores absolute paths. Correct them if the store's folder was moved or restored."""
    experiments = EXPERIMENTS.c.experiment_id, EXPERIMENTS.c.name, EXPERIMENTS.c.artifact_location
    for experiment, name, location in connection.execute(sa.select(*experiments)).all():
        if not _is_sealed(name, location or ""):
            continue
        if location != (here := storage.experiment_folder(name).as_uri()):
            this = EXPERIMENTS.update().where(EXPERIMENTS.c.name == name)
            connection.execute(this.values(artifact_location=here))
        elsewhere = sa.select(RUNS.c.run_uuid).where(
            RUNS.c.experiment_id == experiment,
            ~RUNS.c.artifact_uri.startswith(f"{here}/", autoescape=True),
        )
        for run in connection.scalars(elsewhere).all():
            if (folder := storage.run_folder(name, run)).exists():
                moved = RUNS.update().where(RUNS.c.run_uuid == run)
                connection.execute(moved.values(artifact_uri=folder.as_uri()))
                source = (folder / MODEL_PATH).as_uri()
                moved = VERSIONS.update().where(VERSIONS.c.name == name, VERSIONS.c.run_id == run)
                connection.execute(moved.values(source=source, storage_location=source))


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
        STATUS_TAG: version.status,
        "riskops.author": version.author,
        "riskops.approver": version.approver,
        REJECTED: rejection.reason if rejection else None,
    }
    set_tags(connection, version, tags)
    shown = {"description": page, "user_id": version.author}
    connection.execute(VERSIONS.update().where(_is(VERSIONS, version)).values(shown))


def set_tags(connection: sa.Connection, version: Version, tags: Mapping[str, str | None]) -> None:
    connection.execute(
        VERSION_TAGS.delete().where(_is(VERSION_TAGS, version), VERSION_TAGS.c.key.in_(list(tags)))
    )
    row = {"name": version.name, "version": version.number}
    for key, value in tags.items():
        if value:
            connection.execute(VERSION_TAGS.insert().values({**row, "key": key, "value": value}))


def _review_page(storage: Storage, model: Model, version: Version) -> str:
    """The description, by the files, the champion and the policy as they stand."""
    compared = model.by_alias(CHAMPION)
    if compared in (None, version):
        earlier = [number for number in model.versions if number < version.number]
        compared = model.version(earlier[-1]) if earlier else None
    other: tuple[Version, Bundle] | None = None
    with suppress(RefusedError):
        other = (compared, storage.bundle(compared)) if compared else None
    try:
        bundle = storage.bundle(version)
        champion = other[1] if other and CHAMPION in other[0].aliases else None
        return describe(version, bundle, storage.policy().judge(bundle, champion), other)
    except RiskopsError as error:
        return f"### Cannot be approved\n\n{escape(error, 500)}"


def _is(table: sa.TableClause, version: Version) -> sa.ColumnElement[bool]:
    return sa.and_(table.c.name == version.name, table.c.version == version.number)
