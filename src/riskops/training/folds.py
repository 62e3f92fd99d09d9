"""Splitting rows so that no patient is on both sides."""

import numpy as np

from riskops.core.arrays import Bools, Ints


def stratified_folds(patients: Ints, event: Bools, folds: int, seed: int) -> Ints:
    """Each row's fold. Patients with as many events and rows are dealt out in a random order."""
    _, patient = np.unique(patients, return_inverse=True)
    rows, events = np.bincount(patient), np.bincount(patient, event)
    rng = np.random.default_rng(seed)
    order = np.lexsort((rng.random(len(rows)), -rows, -events))
    rounds = np.tile(np.arange(folds), (-(-len(order) // folds), 1))
    fold = np.empty(len(order), dtype=np.int64)
    fold[order] = rng.permuted(rounds, axis=1).ravel()[: len(order)]
    return fold[patient]
