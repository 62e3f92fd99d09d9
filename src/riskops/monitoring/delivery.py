"""Emptying the outbox. A message leaves it only once it has been delivered."""

import json
import logging
import sqlite3
import time

from filelock import FileLock

from riskops.core.errors import RiskopsError
from riskops.core.settings import Settings
from riskops.monitoring.alerts import REGISTRY, describe, list_alerts, opened
from riskops.registry.client import Registry

_FIRST_WAIT_SECONDS = 5
_MAX_WAIT_SECONDS = 900
_TIMEOUT_SECONDS = 10


def deliver(settings: Settings, only_due: bool = False) -> list[str]:
    """Try each destination's messages in order, and say which destinations failed."""
    failures = []
    with FileLock(settings.private_folder("monitoring") / "outbox.lock"):
        with opened(settings) as db:
            waiting = db.execute("SELECT * FROM outbox ORDER BY id").fetchall()
        blocked = set()
        for item in waiting:
            queue = item["model"], item["destination"]
            if queue in blocked or (only_due and item["due"] > time.time()):
                blocked.add(queue)
                continue
            try:
                (_attach if item["destination"] == REGISTRY else _send)(item, settings)
            except RiskopsError as error:
                blocked.add(queue)
                failures.append(f"Delivery to {queue[1]} failed, and will be retried. {error}")
                wait = min(_FIRST_WAIT_SECONDS * 2 ** item["attempts"], _MAX_WAIT_SECONDS)
                query = "UPDATE outbox SET attempts = attempts + 1, due = ?, error = ? WHERE id = ?"
                with opened(settings) as db:
                    db.execute(query, (time.time() + wait, str(error), item["id"]))
            else:
                with opened(settings) as db:
                    db.execute("DELETE FROM outbox WHERE id = ?", (item["id"],))
    return failures


def _attach(item: sqlite3.Row, settings: Settings) -> None:
    with opened(settings) as db:
        every = list_alerts(db, item["model"], resolved=True)
    lines = [
        f"{alert.opened_at:%Y-%m-%d %H:%M} UTC  {describe(alert)}"
        + (f" It was: {alert.message}" if alert.status == "resolved" else "")
        for alert in reversed(every)
        if alert.version == item["version"]
    ]
    registry = Registry(settings)
    version = registry.resolve(f"{item['model']}/{item['version']}")
    registry.attach(version, "alerts.txt", "\n\n".join(lines).encode())


def _send(item: sqlite3.Row, settings: Settings) -> None:
    """The URL may be a secret, so no error repeats it, or what a library said about it."""
    import apprise
    import requests

    logging.getLogger("apprise").disabled = True
    url, content = settings.expand(item["destination"]), json.loads(item["content"])
    service = apprise.Apprise()
    if service.add([url]):
        if not service.notify(content["message"], content["title"], body_format="text"):
            raise RiskopsError("The service did not accept the message.")
        return
    if not url.startswith(("http://", "https://")):
        raise RiskopsError("It is neither an http(s) URL nor one that Apprise knows.")
    body = content | {"delivery": item["id"]}
    try:
        reply = requests.post(url, json=body, timeout=_TIMEOUT_SECONDS, allow_redirects=False)
    except (requests.RequestException, ValueError) as error:
        raise RiskopsError(f"The webhook cannot be reached ({type(error).__name__}).") from None
    if reply.status_code // 100 != 2:
        raise RiskopsError(f"The webhook answered {reply.status_code}.")
