"""Keys for the endpoints' callers. A running server notices a change within a second."""

from collections.abc import Sequence

from riskops.core.errors import RiskopsError, did_you_mean
from riskops.registry.store import Registry
from riskops.serving import keys as store
from riskops.serving.keys import Key, revoke_key

__all__ = ["add_key", "list_keys", "revoke_key"]


def add_key(name: str, models: Sequence[str] = ()) -> str:
    """The new key's secret. Without `models`, it may call them all."""
    models = [models] if isinstance(models, str) else models
    known = {version.name for version in Registry().versions()} if models else set()
    for model in set(models) - known:
        raise RiskopsError(f"There is no model `{model}`.{did_you_mean(model, known)}")
    return store.add_key(name, models)


def list_keys() -> list[Key]:
    return list(store.stored_keys().values())
