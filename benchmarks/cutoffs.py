"""What learned cut-offs achieve on new patients, with about 100 events to learn from.

python benchmarks/cutoffs.py [--runs 30]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import riskops
from riskops.cohort import build_dataset, builder_for
from riskops.training import train_model

SPEC = """
name: cutoffs
data: {{table: rows.csv}}
outcome: {{event: y = 1, window: 30d}}
features: ["x*"]
algorithm: {}
validation: {{outer: 2, trials: 2}}
thresholds: {{catch: {{sensitivity: 0.95}}, top: {{top: 0.1}}}}
"""
LEARNERS = ("linear", "lightgbm", "{name: random_forest, params: {n_estimators: 50}}")


def cohort(rows, rng):
    frame = pd.DataFrame(rng.normal(size=(rows, 8))).add_prefix("x")
    truth = expit(-2.65 + 0.9 * frame.x0 + 0.6 * frame.x1 + 0.4 * frame.x2)
    return frame.assign(y=(rng.random(rows) < truth).astype(int), truth=truth)


def achieved(learner, seed, new, folder):
    cohort(1000, np.random.default_rng(seed)).to_csv(folder / "rows.csv", index=False)
    (folder / "spec.yaml").write_text(SPEC.format(learner))
    spec, settings = riskops.check(folder / "spec.yaml"), riskops.Settings(folder / "home", "me")
    model = train_model(spec, build_dataset(spec, settings)).model
    flags = model.score(next(builder_for(model.plan, settings).read(new))).flags
    return new.truth @ flags["catch"] / new.truth.sum(), flags["top"].mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=30)
    runs, new = parser.parse_args().runs, cohort(10_000, np.random.default_rng(10**6))
    with tempfile.TemporaryDirectory() as folder:
        for learner in LEARNERS:
            found = np.array([achieved(learner, seed, new, Path(folder)) for seed in range(runs)])
            cells = (
                f"{each.mean():.3f} ({each.min():.3f} to {each.max():.3f})" for each in found.T
            )
            print(f"| {learner} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
