"""`retrain`: the champion's spec on today's data, as a new version."""

from riskops.cohort import build_dataset
from riskops.core.errors import DataError, RiskopsError
from riskops.core.settings import Settings
from riskops.monitoring import alerts as store
from riskops.monitoring.database import opened
from riskops.monitoring.delivery import deliver
from riskops.registry.client import Registry, Version
from riskops.workflows.check import DataLocation, check
from riskops.workflows.seal import Trained
from riskops.workflows.train import train


def retrain(name: str, *, data: DataLocation = None, settings: Settings | None = None) -> Trained:
    """Train the champion's spec on today's data, and register the result. A person approves it.

    Args:
        name: A model's name, or `name/3` for that version's spec.
        data: A file, folder or URL that takes the place of the spec's source.
        settings: The store and the user. By default, those that the environment names.

    Returns:
        The same as `train`, whose evidence compares the new version with the champion.

    Raises:
        RiskopsError: There is no such model or version.
        DataError: The data cannot be read, or has not changed.

    Example:
        >>> riskops.retrain("readmission", data="other_site.csv").name
        'readmission'
    """
    settings = Settings.resolve(settings)
    registry = Registry(settings)
    version = registry.resolve(name)
    bundle = registry.load(version)
    spec = bundle.spec.model_copy(update={"data": bundle.spec.data.up_to_date()})
    if build_dataset(check(spec, data), settings).fingerprint == bundle.record.data_fingerprint:
        raise DataError(
            f"The data is the same as {version} was trained on. Bring the source up to date, and "
            "any `observed_until` in its spec, or name newer data with `--data`."
        )
    return train(spec, data=data, settings=settings)


def retrain_if_asked(champion: Version, settings: Settings) -> list[str]:
    """Once for each calibration incident, if the spec asks. Says, and sends, how it went."""
    which = (champion.name, champion.number)
    with opened(settings) as db:
        alerts = store.list_alerts(db, champion.name)
    incidents = [each.incident for each in alerts if each.kind in ("calibration", "slope")]
    if not (incidents and Registry(settings).load(champion).spec.monitoring.retrain):
        return []
    with opened(settings) as db:
        state = store.watched(db).get(which)
        if not state or state.retrained_for == incidents[0]:
            return []
        store.save_state(db, which, state.model_copy(update={"retrained_for": incidents[0]}))
    try:
        trained = retrain(str(champion), settings=settings)
        message = (
            f"{trained.name}/{trained.version} was trained on today's data, and awaits review."
        )
    except Exception as error:
        # Only riskops's own errors are known to hold no patient's values.
        cause = error if isinstance(error, RiskopsError) else f"{type(error).__name__}."
        message = f"Retraining failed: {cause} To try again, run `riskops retrain {champion.name}`."
    with opened(settings) as db:
        store.queue_message(db, which, f"Retraining of {champion}", message)
    return [message, *deliver(settings)]
