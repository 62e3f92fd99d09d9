"""`move-log`: the prediction log, the keys and the alerts, from SQLite to PostgreSQL."""

from dataclasses import replace

from riskops.core.errors import RiskopsError
from riskops.core.settings import VARIABLES, Settings
from riskops.monitoring.database import ALERT_SCHEMA
from riskops.prediction_log.database.moving import move_to_server
from riskops.prediction_log.schema import LOG_SCHEMA
from riskops.serving.keys import KEY_SCHEMA, KeyStore


def move_log(*, settings: Settings | None = None) -> dict[str, int]:
    """Move this store's prediction log, keys and alerts to the database in `settings.log_uri`.

    Stop the endpoints and the monitor first. The files end up in `private/backups`. If the move is
    cut short, run it again.

    Args:
        settings: The store and the user. By default, those that the environment names.

    Returns:
        The number of rows that were moved from each table.

    Raises:
        RiskopsError: No database is named, it cannot be reached, or it already holds a log.

    Example:
        >>> riskops.move_log()
        Traceback (most recent call last):
        riskops.core.errors.RiskopsError: Set RISKOPS_LOG_URI to the database to move to.
    """
    settings = Settings.resolve(settings)
    if not settings.log_uri:
        raise RiskopsError(f"Set {VARIABLES['log_uri']} to the database to move to.")
    KeyStore(replace(settings, log_uri=None)).close()  # It takes over the keys of 0.1.0.
    moved: dict[str, int] = {}
    for schema in (LOG_SCHEMA, KEY_SCHEMA, ALERT_SCHEMA):
        moved |= move_to_server(schema, settings)
    return moved
