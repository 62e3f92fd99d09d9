"""`demo`: the whole loop on made-up data, in a store of its own."""

import json
import secrets
import shutil
import urllib.request
from collections.abc import Callable
from dataclasses import replace
from importlib.resources import files
from typing import Any

from riskops.core.frozen import Frozen
from riskops.core.processes import free_port
from riskops.core.settings import Settings
from riskops.workflows.approve import approve
from riskops.workflows.monitor import Monitored, monitor
from riskops.workflows.serve import serve
from riskops.workflows.synth import synth
from riskops.workflows.train import Trained, train

POLICY = "refuse: [quick, uncorrected_sampling]  # Not synthetic_data.\n"
_RECORDS: dict[str, dict[str, Any]] = {
    "records": {"patients": 10_000},
    "drifted": {"patients": 1500, "seed": 1, "drift": 0.03},
}
_PATIENT = {
    "id": "example",
    "birth": "1946-05-02",
    "sex": "female",
    "time": "2025-03-09T14:00",
    "events": [
        {"code": "ICD10CM/I50.9", "time": "2024-11-20"},
        {
            "code": "Visit/IP",
            "domain": "visit",
            "time": "2025-03-04T09:30",
            "end": "2025-03-09T14:00",
        },
        {"code": "LOINC/2160-0", "time": "2025-03-04T10:15", "value": 1.9, "unit": "mg/dL"},
        {"code": "LOINC/1751-7", "time": "2025-03-04T10:15", "value": 3.4, "unit": "g/dL"},
    ],
}


class Demo(Frozen):
    trained: Trained
    reply: dict[str, Any]
    monitored: Monitored


def demo(
    tell: Callable[[str], None] = lambda step: None, *, settings: Settings | None = None
) -> Demo:
    """Train, approve, serve and monitor a model of made-up patients, in a store of its own.

    Args:
        tell: Called with a sentence before each step.
        settings: The demo's store is the folder `demo` in their `home`.

    Returns:
        The trained version, the endpoint's reply and the monitor's result.

    Raises:
        RiskopsError: A server could not be started.

    Example:
        >>> riskops.demo().monitored.status
        'alert'
    """
    settings = Settings.resolve(settings)
    home, key = settings.private_folder().parent / "demo", secrets.token_urlsafe()
    home.mkdir(exist_ok=True, mode=0o700)
    spec = home / "demo.yaml"
    spec.write_bytes(files(__package__).joinpath("demo.yaml").read_bytes())
    (home / "policy.yaml").write_text(POLICY)
    own = Settings(home=home, user="demo-author")
    tell(f"1/4 Training {spec} on made-up patient records")
    for name, how in _RECORDS.items():
        shutil.rmtree(home / name, ignore_errors=True)
        synth(home / name, **how)
    trained = train(spec, settings=own)
    tell("2/4 Approving it as a second user")
    approve(f"{trained.name}/{trained.version}", settings=replace(own, user="demo-reviewer"))
    tell("3/4 Calling the endpoint with one patient's raw events")
    with serve(free_port(), key=key, settings=own) as serving:
        reply = _post(f"{serving.url}/models/{trained.name}/predict", key, [_PATIENT])
    tell("4/4 Monitoring records in which the creatinine assay has drifted")
    monitored = monitor(trained.name, home / "drifted", settings=own)
    return Demo(trained=trained, reply=reply, monitored=monitored)


def _post(url: str, key: str, rows: list[dict[str, Any]]) -> dict[str, Any]:
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    request = urllib.request.Request(url, json.dumps({"rows": rows}).encode(), headers)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(request, timeout=60) as response:
        return dict(json.load(response))
