"""Made-up predictions on which R's results are stored, in `stats/reference/expected.json`.

To compute them again, with R and the packages that `expected.R` names:

    python tests/stats_support.py FOLDER
    Rscript tests/stats/reference/expected.R FOLDER > tests/stats/reference/expected.json
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit


def write_seeded_predictions(folder):
    """The model is miscalibrated, the baseline's risks are heavily tied, and so are the times."""
    rng = np.random.RandomState(2024)  # NumPy promises never to change this generator's stream.
    strong, weak = rng.normal(size=(2, 3000))
    binary = pd.DataFrame(
        {
            "y": (rng.rand(3000) < expit(-1.8 + 0.9 * strong + 0.6 * weak)).astype(int),
            "group": rng.choice(["a", "b", "c"], 3000, p=[0.6, 0.3, 0.1]),
            "p_model": expit(-1.7 + 1.1 * strong + 0.6 * weak).round(6),
            "p_baseline": expit(-1.6 + 0.7 * strong).round(2).clip(0.01),
        }
    )
    binary.to_csv(folder / "binary.csv", index=False)
    for kind, competing_rate in (("survival", 1e-12), ("competing", 0.008)):
        strong, weak = rng.normal(size=(2, 1200))
        rate = 0.006 * np.exp(0.7 * strong + 0.4 * weak)
        times = rng.exponential(size=(3, 1200)) / np.stack(
            np.broadcast_arrays(0.007, rate, competing_rate)
        )
        times[0] = times[0].clip(max=120)
        rows = {
            "time": np.ceil(times.min(axis=0)).astype(int),
            "event": times.argmin(axis=0),
            "p_model": (-np.expm1(-0.3 * np.exp(0.8 * strong + 0.3 * weak))).round(6),
            "p_baseline": (-np.expm1(-0.35 * np.exp(0.5 * strong.round()))).round(2),
        }
        pd.DataFrame(rows).to_csv(folder / f"{kind}.csv", index=False)


if __name__ == "__main__":
    write_seeded_predictions(Path(sys.argv[1]))
