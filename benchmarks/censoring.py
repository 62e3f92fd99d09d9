"""Training and evaluation when a drug came into use lately, against the known truth.

python benchmarks/censoring.py [--runs 3] [--coverage 100]

Users all entered in the last three years, so none can finish five years of follow-up.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import riskops
from riskops.cohort import build_dataset
from riskops.stats.censoring import doubly_robust
from riskops.stats.discrimination import auroc
from riskops.stats.outcomes import Outcomes
from riskops.stats.performance import Performance
from riskops.stats.sample import Sample
from riskops.training import train_model

FEATURES = ["a", "b", "noise", "drug"]
RATIOS = (1, 3, 1 / 3)
LEARNERS = ("linear", "lightgbm", "xgboost", "gradient_boosting", "random_forest", "mlp")
SPEC = """
name: drug
data: {{table: rows.csv}}
outcome:
  type: {kind}
  event: status = 1
  follow_up: {{time: years, unit: y}}
  competing: {{event: status = 2, time: years}}
  window: 5y
features: [a, b, noise, drug]
algorithm: {learner}
validation: {{outer: 2, inner: 2, trials: 2}}
"""


def cohort(rows, hazard_ratio, rng):
    """`truth` is each patient's risk at five years, given that death competes."""
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=FEATURES[:3])
    observed = rng.uniform(0.2, 10, rows)
    frame["drug"] = ((observed < 3) & (rng.random(rows) < 0.6)).astype(int)
    hazard = 0.025 * np.exp(0.6 * frame.a + 0.4 * frame.b) * hazard_ratio**frame.drug
    ends = np.stack([observed, rng.exponential(1 / hazard), rng.exponential(1 / 0.02, rows)])
    truth = hazard / (hazard + 0.02) * -np.expm1(-5 * (hazard + 0.02))
    return frame.assign(status=ends.argmin(0), years=ends.min(0), observed=observed, truth=truth)


def users_risk(frame, learner, kind, folder):
    """The mean risk that a model of these rows gives to the users, and their true risk."""
    frame.to_csv(folder / "rows.csv", index=False)
    (folder / "spec.yaml").write_text(SPEC.format(learner=learner, kind=kind))
    spec = riskops.check(folder / "spec.yaml")
    dataset = build_dataset(spec, riskops.Settings(home=folder / "home", user="benchmark"))
    risk = train_model(spec, dataset).model.risk(dataset.rows)
    return risk[frame.drug == 1].mean(), frame.truth[frame.drug == 1].mean()


def judged(frame):
    """The true model, and one that gives users three times their hazard, with their true AUROCs."""
    truth = frame.truth.to_numpy()
    risks = truth, np.where(frame.drug, 1 - (1 - truth) ** 3, truth)
    plain = Sample.of(Outcomes.within(frame.status.to_numpy(), frame.years.to_numpy(), 5.0))
    sample = doubly_robust(plain, frame[FEATURES].to_numpy(), risks)
    true = [auroc(truth, risk, np.ones(len(truth))).value for risk in risks]
    return [Performance(sample, risk, risk) for risk in risks], true


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--coverage", type=int, default=100)
    parser.add_argument("--rows", type=int, default=12_000)
    options, rng = parser.parse_args(), np.random.default_rng(0)
    designs = [(name, "binary") for name in LEARNERS] + [(n, "time_to_event") for n in LEARNERS[:3]]
    with tempfile.TemporaryDirectory() as folder:
        for learner, kind in designs if options.runs else ():
            cells = []
            for ratio in RATIOS:
                frames = (
                    cohort(options.rows, ratio, np.random.default_rng(run))
                    for run in range(options.runs)
                )
                found = np.mean([users_risk(f, learner, kind, Path(folder)) for f in frames], 0)
                cells.append("{:.1%} for a true {:.1%}".format(*found))
            print(f"| {learner}, {kind} | {' | '.join(cells)} |", flush=True)
    results = []
    for _ in range(options.coverage):
        (right, biased), true = judged(cohort(options.rows, 1, rng))
        metrics = (
            right.metrics["auroc"],
            biased.metrics["auroc"],
            right.minus(biased)["auroc"],
            right.metrics["oe_ratio"],
        )
        pairs = zip(metrics, (*true, true[0] - true[1], 1), strict=True)
        results.append([(m.estimate, value, m.lower <= value <= m.upper) for m, value in pairs])
    names = ("AUROC, true model", "AUROC, biased model", "their difference", "O/E, true model")
    for name, row in zip(names, np.mean(results, axis=0) if results else (), strict=False):
        print("{}: {:.3f} for a true {:.3f}, coverage {:.0%}".format(name, *row))


if __name__ == "__main__":
    main()
