"""Keys for the endpoints' callers. A running server notices a change within a second."""

from collections.abc import Sequence
from contextlib import closing

from riskops.core.errors import RiskopsError, did_you_mean
from riskops.core.settings import Settings
from riskops.registry.client import Registry
from riskops.serving.keys import Key, KeyStore


def add_key(name: str, models: Sequence[str] = (), *, settings: Settings | None = None) -> str:
    """The new key's secret. Without `models`, it may call them all."""
    settings = Settings.resolve(settings)
    models = [models] if isinstance(models, str) else models
    known = {version.name for version in Registry(settings).versions()} if models else set()
    for model in set(models) - known:
        raise RiskopsError(f"There is no model `{model}`.{did_you_mean(model, known)}")
    with closing(KeyStore(settings)) as keys:
        return keys.add(name, models)


def list_keys(*, settings: Settings | None = None) -> list[Key]:
    settings = Settings.resolve(settings)
    with closing(KeyStore(settings)) as keys:
        return list(keys.stored().values())


def revoke_key(name: str, *, settings: Settings | None = None) -> None:
    settings = Settings.resolve(settings)
    with closing(KeyStore(settings)) as keys:
        keys.revoke(name)
