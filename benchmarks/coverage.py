"""How often the 95% intervals hold the truth, in simulation; and the time for many rows.

python benchmarks/coverage.py [--runs 400] [--rows 1000000]
"""

import argparse
import time
from collections import defaultdict

import numpy as np
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from riskops.evidence.assess import assess
from riskops.evidence.predictions import BaselineValues, Flags, Predictions
from riskops.stats.outcomes import Outcomes
from riskops.stats.sample import Sample

SIZE = 1500
POPULATION = 300_000
DESIGNS = ("binary", "repeated", "censored", "competing")


def predictions(design, rows, rng):
    """A miscalibrated model and a weaker baseline. `repeated` gives each patient five rows."""
    patients = np.arange(rows) // (5 if design == "repeated" else 1)
    a, b, frailty = rng.normal(size=(3, rows))[:, patients]
    b = b + 0.3 * rng.normal(size=rows)
    hazard = np.exp(-1.9 + 0.7 * a + 0.5 * b + 0.6 * frailty)
    ends = np.full((3, rows), np.inf)
    ends[1] = rng.exponential(1 / hazard)
    if design in ("censored", "competing"):
        ends[0] = rng.uniform(0, 2.5, rows)
    if design == "competing":
        ends[2] = rng.exponential(4, rows)
    outcomes = Outcomes.within(ends.argmin(0), ends.min(0), 1.0, timed=design == "censored")
    risk, baseline_risk = expit(-1.4 + 0.9 * a + 0.6 * b), expit(-1.5 + 0.7 * a)
    return Predictions(
        Sample.of(outcomes, patients),
        risk,
        np.zeros(rows, dtype=int),
        baselines=(BaselineValues("baseline", baseline_risk, baseline_risk),),
        flags={"alert": Flags(risk >= 0.25, 0.25)},
    )


def metrics(p):
    evidence = assess(p)
    differences = {f"difference in {name}": value for name, value in evidence.difference.items()}
    return evidence.model | differences | evidence.thresholds["alert"]


def holds(metric, truth):
    return metric.lower <= truth <= metric.upper


def fixed_model(design, runs, rng):
    truth, hits = metrics(predictions(design, POPULATION, rng)), defaultdict(list)
    for _ in range(runs):
        for name, metric in metrics(predictions(design, SIZE, rng)).items():
            hits[name].append(holds(metric, truth[name].estimate))
    return {name: np.mean(held) for name, held in hits.items()}


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--rows", type=int, default=1_000_000)
    options, rng = parser.parse_args(), np.random.default_rng(0)
    if options.runs:
        found = {design: fixed_model(design, options.runs, rng) for design in DESIGNS}
        print(f"| Coverage in {options.runs} runs | {' | '.join(DESIGNS)} |")
        for name in found["censored"]:
            cells = (f"{shares[name]:.0%}" if name in shares else "" for shares in found.values())
            print(f"| {name} | {' | '.join(cells)} |")
    for design in ("binary", "censored") if options.rows else ():
        p = predictions(design, options.rows, rng)
        ours = seconds(lambda p=p: assess(p))
        peer = seconds(lambda p=p: roc_auc_score(p.sample.event, p.risk))
        print(
            f"{options.rows:,} rows, {design}: {ours:.1f} CPU s for every statistic and interval, "
            f"as long as {ours / peer:.0f} bootstrap draws of scikit-learn's AUROC alone"
        )


if __name__ == "__main__":
    main()
