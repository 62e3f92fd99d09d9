"""`riskops extract` against es-aces and pandas, as whole processes on the same made-up events.

    python benchmarks/extraction.py [--patients 95000] [--aces PATH/aces-cli] [--large]

es-aces pins other versions of its libraries, so it lives in an environment of its own:
`uv tool install es-aces==0.7.3`. Both tools read one Parquet file with MEDS's four columns.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
from extraction_peer import CONDITIONS, LABS, WINDOWS

ACES_TASK = """
predicates:
  admission: {code: Visit/IP}
  discharge: {code: DISCHARGE}
trigger: discharge
windows:
  target:
    start: trigger
    end: start + 30d
    start_inclusive: False
    end_inclusive: True
    label: admission
    index_timestamp: start
"""
LABELS = {
    "name": "labels",
    "concepts": {"admission": ["Visit/IP"], "discharge": ["DISCHARGE"]},
    "cohort": {"index": {"event": "discharge", "pick": "every"}},
    "outcome": {"event": "admission", "window": "30d", "incomplete_follow_up": "negative"},
    "features": ["age"],
    "algorithm": "linear",
}
VARIABLES = LABELS | {
    "concepts": LABELS["concepts"]
    | {
        "lab": {"members": {str(i): [code] for i, code in enumerate(LABS)}},
        "dx": {"members": {str(i): [f"{code}*"] for i, code in enumerate(CONDITIONS)}},
    },
    "variables": {kind: {kind: "lab", "within": "365d"} for kind in ("last", "mean", "min", "max")}
    | {"count": {"count": "dx", "within": [f"{days}d" for days in WINDOWS]}},
}


def measure(label, command, folder, runs=3):
    """Seconds and peak megabytes of the quickest run."""
    seconds, cpu, megabytes = min(run(label, command, folder) for _ in range(runs))
    print(f"{label:<36}{seconds:7.2f} s{cpu:7.2f} CPU s{megabytes:7.0f} MB", flush=True)
    return seconds, megabytes


def run(label, command, folder):
    """Each run has an empty store, so nothing is reused."""
    with tempfile.TemporaryDirectory(dir=folder) as home, tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, env=os.environ | {"RISKOPS_HOME": home}, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            log.seek(0)
            sys.exit(f"{label} failed:\n{log.read().decode()[-2000:]}")
    return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def extract(label, spec, source, folder):
    data = {"meds": source, "observed_until": "2025-12-31"}
    (folder / "spec.yaml").write_text(json.dumps(spec | {"data": data}))
    command = [sys.executable, "-m", "riskops", "extract", "spec.yaml", "--out", "ours.parquet"]
    return measure(f"riskops, {label}", command, folder)


def in_duckdb(query, folder):
    """In a process of its own, since a child's peak memory starts from its parent's."""
    script = "import duckdb, sys; duckdb.sql('SET enable_progress_bar = false; ' + sys.argv[1])"
    subprocess.run([sys.executable, "-c", script, query], cwd=folder, check=True)


def write_events(patients, folder):
    options = ["--out", "made", "--form", "meds", "--patients", str(patients)]
    measure("synth", [sys.executable, "-m", "riskops", "synth", *options], folder, runs=1)
    in_duckdb(
        """COPY (SELECT subject_id, time, code, numeric_value FROM 'made/data/*.parquet'
            UNION SELECT subject_id, "end", 'DISCHARGE', NULL FROM 'made/data/*.parquet'
            WHERE code = 'Visit/IP' ORDER BY 1, 2 NULLS FIRST) TO 'events.parquet';
        COPY (FROM 'events.parquet' WHERE subject_id % 10 = 0) TO 'tenth.parquet'""",
        folder,
    )
    events = count(f"FROM '{folder}/events.parquet'")
    print(f"{events:,} events")


def count(query):
    return duckdb.sql(f"SELECT count(*) FROM ({query})").fetchall()[0][0]


def must_agree(ours, theirs):
    if differing := count(f"({ours}) EXCEPT ({theirs})") + count(f"({theirs}) EXCEPT ({ours})"):
        sys.exit(f"The results differ in {differing} rows.")


def against_aces(aces, ours, folder):
    (folder / "task.yaml").write_text(ACES_TASK)
    options = ["cohort_dir=.", "cohort_name=task", "data.standard=meds", "data.path=events.parquet"]
    theirs = measure("es-aces, labels", [aces, *options], folder)
    must_agree(
        f"SELECT subject::BIGINT, index_time, outcome = 1 FROM '{folder}/ours.parquet'",
        f"SELECT subject_id, prediction_time, boolean_value FROM '{folder}/task.parquet'",
    )
    print(f"  {theirs[0] / ours[0]:.1f}× faster, in 1/{theirs[1] / ours[1]:.1f} of the memory")


def against_pandas(ours, folder):
    peer = [sys.executable, str(Path(__file__).absolute().with_name("extraction_peer.py"))]
    theirs = measure("pandas, 130 variables", peer, folder)
    names = duckdb.sql(f"FROM '{folder}/theirs.parquet'").columns[3:]
    values = ", ".join(f"avg({name})" for name in names)
    a, b = (
        duckdb.sql(f"SELECT count(*), {values} FROM '{folder}/{who}.parquet'").fetchall()[0]
        for who in ("ours", "theirs")
    )
    if any(abs(x - y) > 1e-5 * abs(y) for x, y in zip(a, b, strict=True)):
        sys.exit("The variables differ.")
    print(f"  {theirs[0] / ours[0]:.1f}× faster, in 1/{theirs[1] / ours[1]:.1f} of the memory")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patients", type=int, default=95_000)
    parser.add_argument("--aces", default=shutil.which("aces-cli"))
    parser.add_argument("--large", action="store_true", help="also run on ten times the events")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_events(options.patients, folder)
        labels = extract("labels", LABELS, "events.parquet", folder)
        if options.aces:
            against_aces(options.aces, labels, folder)
        else:
            print("es-aces was not found. Install it, or name it with --aces.")
        small = full = extract("130 variables", VARIABLES, "events.parquet", folder)
        against_pandas(full, folder)
        if options.large:
            (folder / "large").mkdir()
            for i in range(10):
                moved = f"SELECT * REPLACE (subject_id + {i * 10**8} AS subject_id)"
                in_duckdb(f"COPY ({moved} FROM 'events.parquet') TO 'large/{i}.parquet'", folder)
            full = extract("ten times the events", VARIABLES, "large", folder)
        else:
            small = extract("a tenth of the events", VARIABLES, "tenth.parquet", folder)
        print(f"  ten times the events take {full[0] / small[0]:.1f}× as long")


if __name__ == "__main__":
    main()
