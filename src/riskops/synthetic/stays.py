"""A made-up table of hospital stays."""

import numpy as np
import pyarrow as pa
from scipy.special import expit


def made_up_stays(rows: int, seed: int, creatinine_factor: float = 1.0) -> pa.Table:
    """`creatinine_factor` changes the lab's unit, as a broken feed would, and not the patients."""
    rng = np.random.default_rng(seed)
    age = rng.normal(66, 14, rows).clip(18, 95).round()
    admissions = rng.poisson(0.8, rows)
    creatinine = rng.lognormal(0.05, 0.35, rows).round(2)
    ward = rng.choice(["medicine", "surgery", "cardiology"], rows)
    margin = -2.7 + 0.03 * (age - 66) + 0.4 * admissions + 1.6 * np.log(creatinine)
    risk = expit(margin + 0.5 * (ward == "cardiology"))
    return pa.table(
        {
            "stay": [f"{seed}-{i}" for i in range(rows)],
            "patient": rng.integers(rows, size=rows) + seed * rows,
            "age": age,
            "sex": rng.choice(["female", "male"], rows),
            "ward": ward,
            "admissions": admissions,
            "creatinine": pa.array(creatinine * creatinine_factor, mask=rng.random(rows) < 0.05),
            "readmitted": (rng.random(rows) < risk).astype(int),
        }
    )
