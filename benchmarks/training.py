"""`riskops train` beside a hand-written nested cross-validation, as whole processes.

    python benchmarks/training.py readmission --algorithm lightgbm
    python benchmarks/training.py gusto surgery framingham --flaml

The real data sets are found through RISKOPS_REFERENCE_DIR. Both sides get the same outer and
inner folds, number of trials and search space.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import log_loss, roc_auc_score

import riskops
from riskops import Settings
from riskops.cohort import build_dataset
from riskops.training.folds import plan_splits, stratified_folds

SHARED = Path(os.environ.get("RISKOPS_REFERENCE_DIR", "")).absolute()
CASES = {
    "readmission": {"extends": f"{SHARED}/specs/readmission-30d.yaml", "gates": None},
    "gusto": {
        "data": {"table": f"{SHARED}/data/gusto/gusto.csv.gz", "id": "id"},
        "outcome": {"event": "day30", "window": "30d"},
        "features": {"include": ["*"], "except": ["grpl", "grps"]},
    },
    "surgery": {
        "data": {"table": f"{SHARED}/data/surgery_timing/surgery_timing.csv.gz"},
        "outcome": {"event": "mort30", "window": "30d"},
        "features": {"include": ["*"], "except": ["complication*", "ccs*", "*_rsi"]},
    },
    "framingham": {
        "data": {"table": f"{SHARED}/data/framingham/framingham.csv.gz", "subject": "RANDID"},
        "cohort": {"include": {"first examination": "PERIOD = 1"}},
        "outcome": {"event": "CVD", "window": "24y"},
        "features": ["SEX", "AGE", "BMI", "*BP", "TOTCHOL", "GLUCOSE", "CIGPDAY", "DIAB*", "PREV*"],
    },
    "synthetic": {
        "data": {"table": "synthetic.parquet"},
        "outcome": {"event": "y", "window": "1y"},
        "features": ["*"],
    },
}


def synthetic(rows):
    """131 variables: correlated labs with missing values, counts and flags. 5% are cases."""
    rng = np.random.default_rng(0)
    frailty = rng.normal(size=(rows, 1))
    labs = 0.5 * frailty + rng.normal(size=(rows, 50))
    counts = rng.poisson(np.exp(0.5 * frailty - 1), (rows, 30))
    flags = rng.random((rows, 51)) < expit(0.7 * frailty - 2.5)
    margin = labs[:, :8] @ rng.normal(0, 0.25, 8) + flags[:, :10] @ rng.normal(0.3, 0.3, 10)
    margin += 0.3 * labs[:, 8] * labs[:, 9] + 0.2 * labs[:, 10] ** 2 + 0.2 * counts[:, 0] - 4.1
    labs[rng.random(labs.shape) < 0.15] = np.nan
    frame = pd.DataFrame(np.column_stack([labs.round(2), counts, flags])).add_prefix("x")
    return frame.assign(y=(rng.random(rows) < expit(margin)).astype(int))


def prepare(case, options, folder):
    """Write the spec, and the same rows and folds for the peer, which is spared making them."""
    if case == "synthetic":
        synthetic(options.rows).to_parquet(folder / "synthetic.parquet")
    validation = {"outer": options.outer, "inner": 3, "trials": options.trials}
    stated = {"name": case, "algorithm": options.algorithm, "validation": validation}
    (folder / "spec.yaml").write_text(json.dumps(CASES[case] | stated))
    spec = riskops.check(folder / "spec.yaml")
    dataset = build_dataset(spec, Settings.from_environment())
    features = dataset.plan.features
    frame = dataset.rows.values.select([f.name for f in features]).to_pandas()
    for feature in features:
        column = frame[feature.name]
        is_code = feature.categorical
        frame[feature.name] = column.astype(str).astype("category") if is_code else column * 1.0
    event, folds = dataset.outcomes.event, {}
    for split in plan_splits(spec, dataset):
        inner = stratified_folds(dataset.rows.patients[split.train], event[split.train], 3, 0)
        folds[split.name] = np.full(len(event), -1)
        folds[split.name][split.train] = inner
    frame.copy().assign(y=event).to_parquet(folder / "rows.parquet")
    pd.DataFrame(folds).to_parquet(folder / "folds.parquet")
    algorithm = spec.algorithm[0]
    search = {
        "algorithm": algorithm.name,
        "trials": options.trials,
        "fixed": algorithm.settings({}),
        "space": {key: span.model_dump() for key, span in algorithm.space.items()},
    }
    (folder / "search.json").write_text(json.dumps(search))
    return event


def timed(*command, **environment):
    start = time.perf_counter()
    result = subprocess.run(
        [sys.executable, *command], env=os.environ | environment, capture_output=True
    )
    if result.returncode:
        sys.exit(result.stderr.decode())
    return time.perf_counter() - start


def compare(case, options, folder):
    event = prepare(case, options, folder)
    ours = timed("-m", "riskops", "train", folder / "spec.yaml", RISKOPS_HOME=str(folder / "home"))
    held = pd.read_parquet(next(folder.glob("home/private/held-out/*")))
    loss = log_loss(held.outcome, held.risk)
    auroc = roc_auc_score(held.outcome, held.risk)
    print(
        f"{case}, {options.algorithm}: riskops {ours:.1f} s, AUROC {auroc:.4f}, log loss {loss:.5f}"
    )
    peers = {} if options.no_script else {"script": []}
    peers |= {"FLAML": [str(2 * ours)]} if options.flaml else {}
    for peer, arguments in peers.items():
        theirs = timed(Path(__file__).with_name("training_peer.py"), folder, *arguments)
        risk = np.load(folder / "peer.npy")
        print(
            f"  {peer}: {theirs:.1f} s ({theirs / ours:.1f}x); riskops's AUROC "
            f"{auroc - roc_auc_score(event, risk):+.4f}, "
            f"log loss {loss / log_loss(event, risk) - 1:+.2%}",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", choices=CASES)
    parser.add_argument(
        "--algorithm", default="lightgbm", choices=["lightgbm", "xgboost", "linear"]
    )
    parser.add_argument("--outer", type=int, default=5)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--rows", type=int, default=160_000, help="of the synthetic table")
    parser.add_argument("--flaml", action="store_true", help="add FLAML, with twice the time")
    parser.add_argument("--no-script", action="store_true", help="leave out the hand-written peer")
    options = parser.parse_args()
    for case in options.cases:
        with tempfile.TemporaryDirectory() as folder:
            compare(case, options, Path(folder))
