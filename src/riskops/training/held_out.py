"""Pooling the predictions of several splits."""

import numpy as np

from riskops.cohort import Dataset
from riskops.core.arrays import Floats
from riskops.training.baselines import baseline_risks
from riskops.training.folds import Split
from riskops.training.results import HeldOut


def held_out(dataset: Dataset, splits: list[Split], risk: Floats) -> HeldOut:
    """Risks for the splits' test rows, in order, beside the baselines'. Flags are left to fill."""
    sizes = [len(split.test) for split in splits]
    mapped = [baseline_risks(dataset, split.train, dataset, split.test) for split in splits]
    return HeldOut(
        rows=np.concatenate([split.test for split in splits]),
        fold=np.repeat([split.fold for split in splits], sizes),
        repeat=np.repeat([split.repeat for split in splits], sizes),
        risk=risk,
        flags={},
        baseline_risks={name: np.concatenate([m[name] for m in mapped]) for name in mapped[0]},
    )
