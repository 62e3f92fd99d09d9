"""How often intervals on pooled folds hold the truth, from no signal to strong.

python benchmarks/pooled_folds.py [--runs 1000] [--learner lightgbm]

The truth is the AUROC, in the population, of the model that is fitted to all the rows. The baseline
is the sum of two of the four features that matter. Hyperparameters are fixed, for speed.
"""

import argparse

import lightgbm as lgb
import numpy as np
from scipy.special import expit

from riskops.stats.calibration import logistic_fit
from riskops.stats.discrimination import auroc
from riskops.stats.outcomes import Outcomes
from riskops.stats.performance import Performance, fold_disagreement
from riskops.stats.sample import Sample

ROWS, FOLDS, POPULATION = 1500, 5, 20_000
TREES = {"objective": "binary", "num_leaves": 4, "max_bin": 31, "verbosity": -1, "num_threads": 1}


def draw(rows, signal, rng):
    x = np.column_stack([np.ones(rows), rng.normal(size=(rows, 10))])
    return x, expit(-1.6 + signal * x[:, 1:5].sum(axis=1))


def fit(learner, x, y):
    if learner == "lightgbm":
        return lgb.train(TREES, lgb.Dataset(x, y), 40).predict
    beta = np.array([term.value for term in logistic_fit(x, y, np.ones(len(y)))])
    return lambda rows: expit(rows @ beta)


def coverage(learner, signal, runs, rng):
    """The mean true AUROC; then the coverage of AUROC and of its difference, plain and widened."""
    population, true_risk = draw(POPULATION, signal, rng)
    baseline_truth = auroc(true_risk, population[:, 1:3].sum(axis=1), np.ones(POPULATION)).value
    results = []
    for _ in range(runs):
        x, chance = draw(ROWS, signal, rng)
        y, fold = rng.random(ROWS) < chance, np.empty(ROWS, dtype=int)
        fold[np.lexsort((rng.random(ROWS), y))] = np.arange(ROWS) % FOLDS
        risks = np.array([fit(learner, x[fold != k], y[fold != k])(x) for k in range(FOLDS)])
        truth = auroc(true_risk, fit(learner, x, y)(population), np.ones(POPULATION)).value
        sample, no_risk, found = Sample.of(Outcomes.binary(y)), np.full(ROWS, np.nan), [truth]
        baseline = Performance(sample, x[:, 1:3].sum(axis=1), no_risk)
        for disagreement in (0, fold_disagreement(list(risks))):
            model = Performance(sample, risks[fold, np.arange(ROWS)], no_risk, disagreement)
            own, gap = model.metrics["auroc"], model.minus(baseline)["auroc"]
            found += [
                own.lower <= truth <= own.upper,
                gap.lower <= truth - baseline_truth <= gap.upper,
            ]
        results.append(found)
    return np.mean(results, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--learner", choices=("linear", "lightgbm"), default="linear")
    options, rng = parser.parse_args(), np.random.default_rng(0)
    print("| True AUROC | AUROC, plain | Difference, plain | AUROC | Difference |")
    for signal in (0, 0.1, 0.15, 0.25, 0.5, 1):
        truth, *shares = coverage(options.learner, signal, options.runs, rng)
        print(f"| {truth:.2f} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    main()
