"""Peak memory of training on a million rows × 3,000 sparse variables."""

import argparse
import resource
import time

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from riskops.model.matrix import Matrix
from riskops.spec import Spec
from riskops.stats.outcomes import Outcomes
from riskops.training.folds import FINAL, Split
from riskops.training.problem import Problem
from riskops.training.workers import run_here

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--rows", type=int, default=1_000_000)
parser.add_argument("--algorithm", default="lightgbm")
options = parser.parse_args()

# Each row has 30 draws from 3,000 codes, the common ones more often, and 10 dense variables.
rows, codes, rng = options.rows, 3000, np.random.default_rng(0)
drawn = (codes * rng.random(rows * 30) ** 2).astype(np.int32)
sparse = csr_array((np.ones(len(drawn)), drawn, np.arange(rows + 1, dtype=np.int32) * 30))
sparse.sum_duplicates()
dense = rng.normal(size=(rows, 10))
event = rng.random(rows) < expit(dense[:, 0] + sparse[:, :20] @ rng.normal(0, 0.5, 20) - 4)
# Memory does not grow with the rounds of boosting, and time does.
rounds = {"n_estimators": 20} if options.algorithm in ("lightgbm", "xgboost") else {}
spec = Spec.model_validate(
    {
        "name": "sparse",
        "data": {"table": "unused.csv"},
        "outcome": {"event": "y", "window": "1y"},
        "features": ["*"],
        "algorithm": {"name": options.algorithm, "params": rounds},
        "validation": {"trials": 2},
    }
)
matrix, names = Matrix(dense, np.zeros(10, dtype=bool), sparse), list(map(str, range(codes + 10)))
problem = Problem(matrix, Outcomes.binary(event), np.arange(rows), names, spec.preprocessing, 0)
everyone, cut = np.arange(rows), rows // 5
# The two largest searches, side by side, are the peak of a run on two cores.
splits = [Split(FINAL, everyone, everyone[:0]), Split("fold 1", everyone[cut:], everyone[:cut])]
start = time.perf_counter()
results = {split.name: result for split, result in run_here(spec, problem, splits, lambda: None)}
print(
    f"{options.algorithm}: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB, "
    f"{time.perf_counter() - start:.0f} s, "
    f"AUROC {roc_auc_score(event[:cut], results['fold 1'].risk()):.3f}"
)
