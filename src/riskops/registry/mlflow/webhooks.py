"""Firing MLflow's webhooks. Only its own request handlers do, and riskops's changes skip those."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, cast

import sqlalchemy as sa

from riskops.registry.mlflow.tables import STATUS_TAG, WEBHOOKS
from riskops.registry.state import Model, Version
from riskops.registry.storage import Storage

if TYPE_CHECKING:
    from mlflow.entities.webhook import WebhookEventStr

WebhookMessage = tuple["WebhookEventStr", dict[str, Any]]
"""An event's name and its payload, as `mlflow.webhooks.types` gives them."""


def registration_messages(
    storage: Storage, version: Version, about: str, is_new_model: bool
) -> Iterator[WebhookMessage]:
    if is_new_model:
        yield "registered_model.created", {"name": version.name, "tags": {}, "description": about}
    payload = {
        "name": version.name,
        "version": str(version.number),
        "source": storage.model_folder(version).as_uri(),
        "run_id": version.run,
        "tags": {STATUS_TAG: version.status, "riskops.author": version.author},
        "description": None,
    }
    yield "model_version.created", payload


def decision_messages(name: str, before: Model, after: Model) -> Iterator[WebhookMessage]:
    for alias in before.aliases.keys() - after.aliases.keys():
        yield "model_version_alias.deleted", {"name": name, "alias": alias}
    for alias, number in after.aliases.items() - before.aliases.items():
        yield "model_version_alias.created", {"name": name, "alias": alias, "version": str(number)}
    for number, version in after.versions.items():
        if version.status != before.versions[number].status:
            tag: Mapping[str, str] = {"key": STATUS_TAG, "value": version.status}
            yield "model_version_tag.set", {"name": name, "version": str(number), **tag}


def has_webhooks(connection: sa.Connection) -> bool:
    """Where there are none, MLflow need not be imported."""
    active = WEBHOOKS.c.status == "ACTIVE", WEBHOOKS.c.deleted_timestamp.is_(None)
    return connection.execute(WEBHOOKS.select().where(*active).limit(1)).first() is not None


def deliver(storage: Storage, messages: Iterator[WebhookMessage]) -> None:
    """Call it after the commit. MLflow sends on its own threads, and logs a failure."""
    from mlflow.entities.webhook import WebhookEvent
    from mlflow.store.model_registry.sqlalchemy_store import SqlAlchemyStore
    from mlflow.webhooks.delivery import deliver_webhook

    store = SqlAlchemyStore(storage.database.uri)
    for event, payload in messages:
        deliver_webhook(event=WebhookEvent.from_str(event), payload=cast(Any, payload), store=store)
