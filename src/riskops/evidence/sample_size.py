"""How many patients a cohort needs for its features."""

import pyarrow.compute as pc

from riskops.cohort import Dataset
from riskops.core.masking import SMALLEST_COUNT
from riskops.stats.sample_size import SampleSize, minimum_sample_size


def sample_size(dataset: Dataset) -> SampleSize:
    """Every candidate feature counts, and a category once for each level after the first."""
    parameters = 0
    for feature in dataset.plan.features:
        levels = 0
        if feature.categorical and not feature.sparse:
            sizes = pc.value_counts(dataset.rows.values[feature.name]).field("counts").to_numpy()
            levels = int((sizes >= SMALLEST_COUNT).sum())
        parameters += max(levels - 1, 1)
    return minimum_sample_size(parameters, dataset.events / len(dataset), dataset.outcomes.timed)
