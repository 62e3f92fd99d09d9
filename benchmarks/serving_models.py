"""The made-up models that benchmarks/serving.py serves. Each has 300 trees."""

import json
import os
from dataclasses import replace
from unittest import mock

import lightgbm
import numpy as np
import pandas as pd
from scipy.special import expit

import riskops
from riskops import Settings
from riskops.artifact.bundle import Bundle
from riskops.artifact.documents import model_files
from riskops.cohort import build_dataset
from riskops.evidence.study import Study
from riskops.model import RiskModel
from riskops.model.learners.lightgbm import LightGBMTrees
from riskops.registry.client import Registry
from riskops.training import train_model
from riskops.workflows.seal import seal

COMMON = {
    "algorithm": {"name": "lightgbm", "params": {"n_estimators": 5}},
    "validation": {"outer": 2, "inner": 2, "trials": 1},
    "thresholds": {"call": {"top": 0.1}},
    "subgroups": ["sex"],
}
TABLE = {
    "name": "table",
    "data": {"table": "table.parquet", "id": "stay"},
    "variables": {"total": "x0 + x1 + x2", "ratio": "x3 / (1 + abs(x4))", "high": "x5 > 1"},
    "cohort": {"exclude": {"implausible": "x6 > 4"}},
    "outcome": {"event": "y = 1", "window": "30d"},
    "features": ["x*", "sex", "ward", "total", "ratio", "high"],
    "baseline": {"name": "points", "points": "round(x0)"},
}
LABS, DIAGNOSES = [f"LAB/{i}" for i in range(20)], [f"DX/{i}" for i in range(22)]
RECORDS = {
    "name": "records",
    "data": {"meds": "records", "observed_until": "2024-12-31"},
    "concepts": {
        "stay": ["STAY"],
        "bad": ["BAD"],
        "lab": {"members": {f"l{i}": [code] for i, code in enumerate(LABS)}},
        "dx": {"members": {f"d{i}": [code] for i, code in enumerate(DIAGNOSES)}},
    },
    "variables": {
        "last": {"last": "lab", "within": "1y"},
        "mean": {"mean": "lab", "within": "90d"},
        "peak": {"max": "lab", "within": "1y"},
        "had": {"any": "dx", "within": "2y"},
        "times": {"count": "dx", "within": ["90d", "1y"]},
        "ratio": "last_l0 / (1 + abs(last_l1))",
        "rise": "last_l0 - mean_l0",
    },
    "cohort": {"index": {"event": "stay", "pick": "first"}},
    "outcome": {"event": "bad", "window": "30d"},
    "features": ["age", "sex", "last_*", "mean_*", "peak_*", "had_*", "times_*", "ratio", "rise"],
}
INDEX = pd.Timestamp("2024-12-01 12:00")


def stays(rows, seed=0):
    rng = np.random.default_rng(seed)
    numbers = rng.normal(size=(126, rows)).round(3)
    frame = pd.DataFrame(numbers.T, columns=[f"x{i}" for i in range(126)], copy=False)
    risk = expit(-2 + numbers[:12].sum(axis=0) / 3)
    more = {"sex": rng.choice(["female", "male"], rows), "ward": rng.choice(list("abcdef"), rows)}
    return frame.assign(stay=np.arange(rows), y=(rng.random(rows) < risk).astype(int), **more)


def events(patients, each, seed=0):
    rng, size = np.random.default_rng(seed), patients * each
    code = rng.choice(LABS + DIAGNOSES, size)
    return pd.DataFrame(
        {
            "subject_id": np.arange(size) // each,
            "time": INDEX - pd.to_timedelta(rng.integers(1, 10**6, size), "min"),
            "code": code,
            "numeric_value": np.where(np.isin(code, LABS), rng.normal(size=size).round(2), np.nan),
        }
    )


def write_records(folder, patients=1500):
    who, day = np.arange(patients), pd.Timedelta(days=1)
    facts = {
        "STAY": (who, INDEX),
        "BAD": (who[::5], INDEX + 9 * day),
        "MEDS_BIRTH": (who, INDEX - (10_000 + 7 * who) * day),
        "GENDER//F": (who[::2], pd.NaT),
        "GENDER//M": (who[1::2], pd.NaT),
    }
    frames = [pd.DataFrame({"subject_id": s, "time": t, "code": c}) for c, (s, t) in facts.items()]
    (folder / "records/data").mkdir(parents=True)
    pd.concat([events(patients, 200), *frames]).to_parquet(folder / "records/data/0.parquet")


def approve(folder, stated):
    """Train, with 300 trees in place of the number that validation would stop at, and approve."""
    (folder / "spec.yaml").write_text(json.dumps(COMMON | stated))
    spec = riskops.check(folder / "spec.yaml")
    dataset = build_dataset(spec, Settings.from_environment())
    bundle = seal(
        Study.of(spec, dataset, Settings.from_environment()), {}, train_model(spec, dataset)
    )
    model, predictor = bundle.model, bundle.model.predictor
    design = predictor.preprocessor.transform(model.encoding.matrix(dataset.rows))
    settings = {"objective": "binary", "learning_rate": 0.02, "max_bin": 63, "verbosity": -1}
    booster = lightgbm.train(settings, lightgbm.Dataset(design, dataset.outcomes.event), 300)
    predictor = replace(predictor, fitted=LightGBMTrees(booster.model_to_string()), calibrators=())
    model = RiskModel.assemble(model.plan, model.encoding, predictor, model.cutoffs, dataset.rows)
    version = Registry(Settings.from_environment()).register(
        Bundle.sealed(bundle.files | model_files(model))
    )
    with mock.patch.dict(os.environ, RISKOPS_USER="reviewer"):
        riskops.approve(str(version))
    return model, booster, design
