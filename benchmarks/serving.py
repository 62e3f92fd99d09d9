"""The endpoint beside `mlflow models serve` and a hand-tuned BentoML API, on the same trees.

    python benchmarks/serving.py
    python benchmarks/serving.py --seconds 2 --rows 50000

riskops checks a key, validates, derives variables and writes its log; the peers get ready-made
rows. Each server has one worker, and this process is the client.
"""

import argparse
import asyncio
import json
import os
import re
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet
import serving_models as models

import riskops
from riskops import Settings
from riskops.cohort import builder_for
from riskops.core.processes import LOOPBACK, free_port, running_server

KEY = "a-key-for-this-benchmark"


async def caller(port, requests, until, times):
    reader, writer = await asyncio.open_connection(LOOPBACK, port)
    while (start := time.perf_counter()) < until:
        writer.write(requests[len(times) % len(requests)])
        head = await reader.readuntil(b"\r\n\r\n")
        body = await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
        assert head.startswith(b"HTTP/1.1 200"), body
        times.append(time.perf_counter() - start)
    writer.close()


def measure(title, port, path, bodies, connections, seconds):
    """Requests a second, and the median and the 99th percentile in milliseconds."""
    head = f"POST {path} HTTP/1.1\r\nHost: {LOOPBACK}\r\nAuthorization: Bearer {KEY}\r\n"
    head += "Content-Type: application/json\r\nContent-Length: {}\r\n\r\n"
    requests = [(head.format(len(body)) + body).encode() for body in map(json.dumps, bodies)]

    async def run(seconds):
        times, start = [], time.perf_counter()
        await asyncio.gather(
            *(caller(port, requests, start + seconds, times) for _ in range(connections))
        )
        return len(times) / (time.perf_counter() - start), *np.percentile(times, [50, 99]) * 1000

    asyncio.run(run(1))
    rate, median, tail = asyncio.run(run(seconds))
    print(f"{title:<28}{connections:>6}{rate:>12,.0f}{median:>10.1f}{tail:>10.1f}", flush=True)
    return rate, median, tail


def both(title, port, path, bodies, seconds):
    return [measure(title, port, path, bodies, connections, seconds) for connections in (1, 32)]


def with_mlflow(folder, booster, ready, seconds):
    import mlflow.lightgbm
    from mlflow.models import infer_signature

    signature = infer_signature(ready, booster.predict(ready))
    mlflow.lightgbm.save_model(booster, folder / "mlflow", signature=signature, pip_requirements=[])
    port = free_port()
    command = [sys.executable, "-m", "mlflow", "models", "serve", "-m", str(folder / "mlflow")]
    command += ["--env-manager", "local", "--workers", "1", "--port", str(port)]
    quiet = ["sh", "-c", 'exec "$@" >/dev/null 2>&1', "sh", *command]
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    with running_server("MLflow", quiet, os.environ | path, LOOPBACK, port, "/ping"):
        bodies = [{"dataframe_records": [row]} for row in ready.to_dict("records")]
        return both("mlflow models serve", port, "/invocations", bodies, seconds)


def with_bentoml(folder, booster, ready, seconds):
    booster.save_model(folder / "trees.txt")
    port, own = (
        free_port(),
        {"PEER_TREES": f"{folder}/trees.txt", "BENTOML_HOME": f"{folder}/bento"},
    )
    command = [sys.executable, "-m", "bentoml", "serve", "serving_peer:Peer", "--quiet"]
    command += [
        "--working-dir",
        str(Path(__file__).parent),
        "--host",
        LOOPBACK,
        "--port",
        str(port),
    ]
    with running_server("BentoML", command, os.environ | own, LOOPBACK, port, "/readyz"):
        bodies = [{"rows": [row]} for row in ready.to_dict("records")]
        return both("hand-tuned @bentoml.api", port, "/predict", bodies, seconds)


def raw_patients():
    events = models.events(20, 1000, seed=1).rename(columns={"numeric_value": "value"})
    who = {"time": models.INDEX.isoformat(), "birth": "1950-01-01", "sex": "female"}
    for subject, own in events.groupby("subject_id"):
        sent = json.loads(
            own.drop(columns="subject_id").to_json(orient="records", date_format="iso")
        )
        yield {"rows": [who | {"id": subject, "observed_from": "2020-01-01", "events": sent}]}


def with_riskops(seconds):
    port, rows = free_port(), models.stays(500, seed=1).drop(columns="y").to_dict("records")
    with riskops.serve(port):
        table = both(
            "riskops", port, "/models/table/predict", [{"rows": [r]} for r in rows], seconds
        )
        patients, path = list(raw_patients()), "/models/records/predict"
        return *table, measure("riskops, 1,000 raw events", port, path, patients, 1, seconds)


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def batch(folder, model, booster, rows):
    file = folder / "batch.parquet"
    models.stays(rows, seed=2).to_parquet(file, row_group_size=100_000)
    reading, bare = timed(lambda: pyarrow.parquet.read_table(file)), 0
    for piece in builder_for(model.plan, Settings.from_environment()).read(file):
        design = model.predictor.preprocessor.transform(model.encoding.matrix(piece))
        bare += timed(lambda design=design: booster.predict(design))
    ours = timed(lambda: riskops.predict("table", file, folder / "risks.parquet"))
    print(f"\n{rows:,} rows: riskops {ours:.1f} s; booster {bare:.1f} s; reading {reading:.1f} s\n")
    return ours / (2 * bare + reading)


def main(folder, seconds, rows):
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    os.environ.update(RISKOPS_HOME=str(folder), RISKOPS_USER="author", RISKOPS_API_KEY=KEY)
    (folder / "policy.yaml").write_text("gates: null")
    models.stays(6000).to_parquet(folder / "table.parquet")
    models.write_records(folder)
    model, booster, design = models.approve(folder, models.TABLE)
    variables = len(models.approve(folder, models.RECORDS)[0].encoding.names)
    ready = pd.DataFrame(design[:500], columns=booster.feature_name())
    print(f"{ready.shape[1]} features; {variables} from records; {booster.num_trees()} trees\n")
    print(f"{'':<22}{'connections':>12}{'a second':>12}{'median ms':>10}{'99% ms':>10}")
    one, many, raw = with_riskops(seconds)
    mlflow_one, mlflow_many = with_mlflow(folder, booster, ready, seconds)
    _, tuned = with_bentoml(folder, booster, ready, seconds)
    results = [
        ("Throughput over MLflow's", many[0] / mlflow_many[0], "at least 60"),
        ("Throughput over the hand-tuned API's", many[0] / tuned[0], "at least 2"),
        ("99th percentile at 32 connections, ms", many[2], "under 50"),
        ("Median over MLflow's", one[1] / mlflow_one[1], "at most 0.2"),
        ("Median for raw events over MLflow's", raw[1] / mlflow_one[1], "at most 2"),
        ("Batch over 2 × booster + reading", batch(folder, model, booster, rows), "at most 1"),
    ]
    for title, value, target in results:
        print(f"{title:<40}{value:>8.2f}   target: {target}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=8, help="for each measurement")
    parser.add_argument("--rows", type=int, default=1_000_000, help="in the batch")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), options.seconds, options.rows)
