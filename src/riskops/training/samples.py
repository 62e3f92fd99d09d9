"""A dataset's rows as a sample on which risks are judged or recalibrated."""

from collections.abc import Iterable

from riskops.cohort import Dataset
from riskops.core.arrays import Floats, Ints
from riskops.model.encoding import Encoding
from riskops.stats.censoring import doubly_robust
from riskops.stats.sample import Sample


def sample_of(
    dataset: Dataset, rows: Ints, risks: Iterable[Floats], horizon: float | None = None
) -> Sample:
    """With doubly robust outcomes for `risks`, if censoring depends on the features."""
    outcomes = dataset.outcomes[rows]
    sample = Sample.of(outcomes.until(horizon or outcomes.window), dataset.rows.patients[rows])
    if not sample.is_censored:
        return sample
    taken = dataset.rows.take(rows)
    # A baseline or another version may read what marks the censored, though the model does not.
    risks = list(risks)
    groups = [
        group.read(taken.values).combine_chunks().dictionary_encode().indices.to_numpy()
        for group in dataset.plan.subgroups
    ]
    matrix = Encoding.of(dataset.plan.features, taken).matrix(taken).beside(risks, groups)
    return doubly_robust(sample, matrix.covariates(), risks)
