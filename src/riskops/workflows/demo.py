"""`demo`: the whole loop on made-up data, in a store of its own."""

import json
import os
import secrets
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

from riskops.core import settings
from riskops.core.frozen import Frozen
from riskops.core.processes import free_port
from riskops.sources.writing import write_table
from riskops.synthetic.stays import made_up_stays
from riskops.workflows.approve import approve
from riskops.workflows.monitor import Monitored, monitor
from riskops.workflows.serve import serve
from riskops.workflows.train import Trained, train


class Demo(Frozen):
    trained: Trained
    reply: dict[str, Any]
    monitored: Monitored


def demo(tell: Callable[[str], None] = lambda step: None) -> Demo:
    """Train, approve, call a real endpoint, feed it shifted data and raise the alert."""
    home, key = settings.private_folder().parent / "demo", secrets.token_urlsafe()
    home.mkdir(exist_ok=True, mode=0o700)
    spec = home / "demo.yaml"
    spec.write_bytes(files(__package__).joinpath("demo.yaml").read_bytes())
    (home / "policy.yaml").write_text(
        "refuse: [quick, uncorrected_sampling]  # Not synthetic_data.\n"
    )
    elsewhere = dict.fromkeys(("MLFLOW_TRACKING_URI", "RISKOPS_DATABASE_URI", "RISKOPS_POLICY"))
    with _environment(RISKOPS_HOME=str(home), RISKOPS_USER="demo-author", **elsewhere):
        tell(f"1/4 Training {spec} on made-up stays")
        write_table([made_up_stays(8000, seed=1)], home / "stays.csv")
        trained = train(spec)
        tell("2/4 Approving it as a second user")
        with _environment(RISKOPS_USER="demo-reviewer"):
            approve(f"{trained.name}/{trained.version}")
        tell("3/4 Calling the endpoint, from a lab feed that has switched to µmol/L")
        rows = made_up_stays(500, seed=2, creatinine_factor=88.4).drop_columns("readmitted")
        with serve(free_port(), key=key) as serving:
            reply = _post(f"{serving.url}/models/{trained.name}/predict", key, rows.to_pylist())
        tell("4/4 Monitoring the prediction log")
        reply["predictions"] = reply["predictions"][:1]
        return Demo(trained=trained, reply=reply, monitored=monitor(trained.name))


def _post(url: str, key: str, rows: list[dict[str, Any]]) -> dict[str, Any]:
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    request = urllib.request.Request(url, json.dumps({"rows": rows}).encode(), headers)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(request, timeout=60) as response:
        return dict(json.load(response))


@contextmanager
def _environment(**variables: str | None) -> Iterator[None]:
    def put(values: dict[str, str | None]) -> None:
        for name, value in values.items():
            os.environ.pop(name, None)
            os.environ.update({} if value is None else {name: value})

    before = {name: os.environ.get(name) for name in variables}
    put(variables)
    try:
        yield
    finally:
        put(before)
