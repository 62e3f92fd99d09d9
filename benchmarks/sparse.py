"""Peak memory of `plan` and `train`, from events to a million rows × 3,000 `by_code` variables.

python benchmarks/sparse.py [--patients 1000000]
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from extraction import in_duckdb, measure

SPEC = {
    "name": "sparse",
    "data": {"meds": "events.parquet", "observed_until": "2021-12-31"},
    "concepts": {"seen": ["SEEN"], "bad": ["BAD"], "coded": ["CODE/*"]},
    "variables": {"dx": {"count": "coded", "within": "1y", "by_code": 3000}},
    "cohort": {"index": {"event": "seen"}},
    "outcome": {"event": "bad", "window": "1y"},
    "features": ["dx_*"],
    # Memory does not grow with the rounds of boosting, the trials or the folds, and time does.
    "algorithm": {"name": "lightgbm", "params": {"n_estimators": 20}},
    "validation": {"outer": 5, "trials": 2},
}
# Each patient has 30 draws from 4,000 codes, the common ones more often. Five codes raise the risk.
EVENTS = """
CREATE MACRO draw(a, b) AS hash(a * 64 + b) % 1000003 / 1000003;
CREATE TABLE drawn AS SELECT subject_id, floor(4000 * draw(subject_id, i) ** 2)::INT AS number
    FROM range({patients}) p(subject_id), range(30) d(i);
COPY (SELECT subject_id, TIMESTAMP '2019-06-01' AS time, 'CODE/' || number AS code FROM drawn
    UNION ALL SELECT range, TIMESTAMP '2020-01-01', 'SEEN' FROM range({patients})
    UNION ALL SELECT subject_id, TIMESTAMP '2020-06-01', 'BAD' FROM drawn GROUP BY subject_id
        HAVING draw(subject_id, 63) < 0.01 + 0.02 * count(*) FILTER (number < 5)
) TO 'events.parquet'
"""

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patients", type=int, default=1_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        in_duckdb(EVENTS.format(patients=options.patients), name)
        (Path(name) / "spec.yaml").write_text(json.dumps(SPEC))
        for verb in ("plan", "train"):
            measure(verb, [sys.executable, "-m", "riskops", verb, "spec.yaml"], name, runs=1)
