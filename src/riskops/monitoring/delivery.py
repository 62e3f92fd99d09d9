"""Emptying the outbox. A message leaves it only once it has been delivered."""

import json
import logging
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from typing import NamedTuple

from riskops.core.clock import now_micros
from riskops.core.errors import RiskopsError
from riskops.core.settings import Settings
from riskops.monitoring.alerts import REGISTRY, describe, list_alerts
from riskops.monitoring.database import ALERT_SCHEMA, opened
from riskops.prediction_log.database import open_database
from riskops.registry.client import Registry

_FIRST_WAIT_SECONDS = 5
_MAX_WAIT_SECONDS = 900
_LOCK_SECONDS = 300
_QUEUES_AT_ONCE = 16
TIMEOUT_SECONDS = 10.0


class _Delivery(NamedTuple):
    id: int
    model: str
    version: int
    destination: str
    content: str
    attempts: int
    due: float


def deliver(settings: Settings, only_due: bool = False) -> list[str]:
    """Try each destination's messages in order, and say which destinations failed.

    Destinations are tried side by side, so that a slow one delays no other.
    """
    queues = defaultdict(list)
    with (
        closing(open_database(ALERT_SCHEMA, settings)) as database,
        database.lock("_outbox", _LOCK_SECONDS),
        ThreadPoolExecutor(_QUEUES_AT_ONCE) as threads,
    ):
        with database.transaction(write=False) as db:
            for row in db.execute(f"SELECT {', '.join(_Delivery._fields)} FROM outbox ORDER BY id"):
                item = _Delivery(*row)
                queues[item.model, item.destination].append(item)
        due = [q for q in queues.values() if not only_due or q[0].due <= now_micros() / 1e6]
        return list(filter(None, threads.map(partial(_empty, settings=settings), due)))


def _empty(queue: list[_Delivery], settings: Settings) -> str | None:
    for item in queue:
        try:
            (_attach if item.destination == REGISTRY else _send_in_time)(item, settings)
        except RiskopsError as error:
            wait = min(_FIRST_WAIT_SECONDS * 2**item.attempts, _MAX_WAIT_SECONDS)
            query = "UPDATE outbox SET attempts = attempts + 1, due = ?, error = ? WHERE id = ?"
            with opened(settings) as db:
                db.execute(query, (now_micros() / 1e6 + wait, str(error), item.id))
            return f"Delivery to {item.destination} failed, and will be retried. {error}"
        with opened(settings) as db:
            db.execute("DELETE FROM outbox WHERE id = ?", (item.id,))
    return None


def _send_in_time(item: _Delivery, settings: Settings) -> None:
    """A library's timeout is for each read, so a reply that trickles would never reach it."""
    faults: list[str | None] = [f"There was no whole answer in {TIMEOUT_SECONDS:g} s."]

    def send() -> None:
        try:
            _send(item, settings)
            faults.append(None)
        except Exception as error:
            faults.append(str(error) if isinstance(error, RiskopsError) else type(error).__name__)

    thread = threading.Thread(target=send, daemon=True)
    thread.start()
    thread.join(TIMEOUT_SECONDS)
    if fault := faults[-1]:
        raise RiskopsError(fault)


def _attach(item: _Delivery, settings: Settings) -> None:
    with opened(settings) as db:
        every = list_alerts(db, item.model, resolved=True)
    lines = [
        f"{alert.opened_at:%Y-%m-%d %H:%M} UTC  {describe(alert)}"
        + (f" It was: {alert.message}" if alert.status == "resolved" else "")
        for alert in reversed(every)
        if alert.version == item.version
    ]
    registry = Registry(settings)
    version = registry.resolve(f"{item.model}/{item.version}")
    registry.attach(version, "alerts.txt", "\n\n".join(lines).encode())


def _send(item: _Delivery, settings: Settings) -> None:
    """The URL may be a secret, so no error repeats it, or what a library said about it."""
    import apprise
    import requests

    logging.getLogger("apprise").disabled = True
    url, content = settings.expand(item.destination), json.loads(item.content)
    service = apprise.Apprise()
    if service.add([url]):
        if not service.notify(content["message"], content["title"], body_format="text"):
            raise RiskopsError("The service did not accept the message.")
        return
    if not url.startswith(("http://", "https://")):
        raise RiskopsError("It is neither an http(s) URL nor one that Apprise knows.")
    body = content | {"delivery": item.id}
    try:
        reply = requests.post(url, json=body, timeout=TIMEOUT_SECONDS, allow_redirects=False)
    except (requests.RequestException, ValueError) as error:
        raise RiskopsError(f"The webhook cannot be reached ({type(error).__name__}).") from None
    if reply.status_code // 100 != 2:
        raise RiskopsError(f"The webhook answered {reply.status_code}.")
