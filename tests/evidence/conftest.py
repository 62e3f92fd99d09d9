import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from support import write_spec

import riskops

SPEC = """
name: heart-5y
description: Heart attack or stroke within five years, in made-up patients.
data: {id: id, future: [death_day]}
cohort:
  include: {adult: age >= 35}
outcome:
  type: time_to_event
  event: [heart_attack = 1, stroke = 1]
  follow_up: {time: days, unit: d}
  window: 5y
features: [age, sex, systolic, cholesterol, hdl, smoker, diabetes, kidney, clinic]
algorithm: [linear, lightgbm]
baseline:
  score: pce_5y
  inputs:
    age_years: age
    race: "'white'"
    total_cholesterol_mg_dl: cholesterol
    hdl_cholesterol_mg_dl: hdl
    systolic_bp_mmhg: systolic
    bp_treated: false
    current_smoker: smoker
validation:
  trials: 3
  holdout: 0.5
  learning_curves: {patients: [0.25, 0.5]}
  external: {north: {table: north.csv}}
thresholds: {treat: 0.2, reassure: {below: 0.05}}
subgroups: [sex, clinic, {older: age >= 65}]
analyses:
  risk_groups: 3
  adjust_for: [age, sex]
  other_outcomes:
    death: {event: death_day < 3000, follow_up: {time: death_day, unit: d}, window: 3y}
gates:
  beats the equations: difference.auroc.lower > 0
  holds elsewhere: external.north.model.harrell_c.estimate > 0.65
"""
HOSTILE = "<img src=x onerror=alert(1)>"


def hearts(rows, seed):
    rng = np.random.default_rng(seed)
    means = {"age": 58, "systolic": 135, "cholesterol": 205, "hdl": 52, "kidney": 80}
    spreads = np.array([12, 17, 35, 12, 18])
    z = rng.normal(size=(rows, 5))
    frame = pd.DataFrame((z * spreads + list(means.values())).round(1), columns=list(means))
    frame["id"] = [f"P{seed}x{i}" for i in range(rows)]
    frame["sex"] = rng.choice(["female", "male"], rows)
    frame["clinic"] = rng.choice(["Harbour", "Hillside", HOSTILE], rows)
    frame.loc[:5, "clinic"] = "Dr Rare's rooms"
    frame["smoker"], frame["diabetes"] = (rng.random((2, rows)) < 0.2).astype(int)
    level = z @ [0.7, 0.3, 0.2, -0.2, -0.55] + 0.6 * frame.smoker + 0.6 * frame.diabetes
    event, seen = rng.exponential(18_000 * np.exp(-level)), rng.uniform(300, 6000, rows)
    is_stroke = rng.random(rows) < 0.4
    frame["days"] = np.minimum(event, seen).round()
    frame["stroke"] = ((event < seen) & is_stroke).astype(int)
    frame["heart_attack"] = ((event < seen) & ~is_stroke).astype(int)
    frame["death_day"] = rng.exponential(4000 / expit(level)).clip(1, 3000).round()
    frame.loc[rng.random(rows) < 0.08, "hdl"] = np.nan
    return frame


@pytest.fixture(scope="package")
def study(tmp_path_factory):
    """A model of made-up patients that uses every kind of evidence, and its folder."""
    folder = tmp_path_factory.mktemp("study")
    hearts(2500, seed=2).drop(columns="kidney").to_csv(folder / "north.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RISKOPS_HOME", str(folder / "home"))
        patch.setenv("RISKOPS_USER", "author")
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        return riskops.train(write_spec(folder, SPEC, hearts(8000, seed=1))), folder
