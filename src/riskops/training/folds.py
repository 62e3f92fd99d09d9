"""Splitting rows so that no patient is on both sides."""

from dataclasses import dataclass

import numpy as np

from riskops.cohort import Dataset
from riskops.cohort.attrition import show_attrition
from riskops.cohort.holdout import cut_in_time, known_times, split_holdout
from riskops.core.arrays import Bools, Ints
from riskops.core.errors import DataError
from riskops.core.masking import SMALLEST_COUNT
from riskops.spec import Spec
from riskops.spec.validation import BY_TIME


@dataclass(frozen=True)
class Split:
    """Training rows and test rows. The final split tests the holdout."""

    name: str
    train: Ints
    test: Ints
    fold: int = 0
    repeat: int = 0
    is_final: bool = False


def stratified_folds(patients: Ints, event: Bools, folds: int, seed: int) -> Ints:
    """Each row's fold. Grouped by patient, and stratified by the patient's events and rows."""
    _, patient = np.unique(patients, return_inverse=True)
    rows, events = np.bincount(patient), np.bincount(patient, event)
    rng = np.random.default_rng(seed)
    order = np.lexsort((rng.random(len(rows)), -rows, -events))
    # Patients without an event are assigned separately, so that they too reach every fold.
    fold = np.empty(len(order), dtype=np.int64)
    for group in (order[events[order] > 0], order[events[order] == 0]):
        rounds = np.tile(np.arange(folds), (-(-len(group) // folds), 1))
        fold[group] = rng.permuted(rounds, axis=1).ravel()[: len(group)]
    return fold[patient]


def plan_splits(spec: Spec, dataset: Dataset) -> list[Split]:
    """The final split, then the outer ones. Refuses a cohort that is too small for them."""
    validation, rows = spec.validation, dataset.rows
    development, holdout = map(np.flatnonzero, split_holdout(spec, rows.patients, rows.index_time))
    splits = [Split("final", development, holdout, is_final=True)]
    _require_events(spec, dataset, splits[0])
    for repeat in range(validation.repeats):
        for fold, sides in enumerate(
            _outer_folds(spec, dataset, development, validation.seed + repeat)
        ):
            name = f"fold {fold + 1}" + (
                f" of repeat {repeat + 1}" if validation.repeats > 1 else ""
            )
            splits.append(Split(name, development[sides[0]], development[sides[1]], fold, repeat))
            _require_events(spec, dataset, splits[-1])
    return splits


def _outer_folds(spec: Spec, dataset: Dataset, rows: Ints, seed: int) -> list[tuple[Bools, Bools]]:
    validation, patients = spec.validation, dataset.rows.patients[rows]
    if validation.folds_by == BY_TIME:
        times = known_times(dataset.rows.index_time, "Folding forward in time")[rows]
        cuts = np.sort(times)[
            np.arange(1, validation.outer + 1) * len(times) // (validation.outer + 1)
        ]
        period = np.searchsorted(cuts, times, side="right") - 1
        window = spec.outcome.window
        return [
            cut_in_time(times, patients, cut, period == k, window) for k, cut in enumerate(cuts)
        ]
    if validation.folds_by:
        fold = _site_folds(spec, dataset, rows)
    else:
        fold = stratified_folds(patients, dataset.outcomes.event[rows], validation.outer, seed)
    return [(~np.isin(patients, patients[fold == k]), fold == k) for k in np.unique(fold)]


def _site_folds(spec: Spec, dataset: Dataset, rows: Ints) -> Ints:
    """Whole sites to each fold: the largest first, each to the fold that is smallest so far."""
    name = str(spec.validation.folds_by)
    values = dataset.variable(name, spec, ("validation", "folds_by")).take(rows).combine_chunks()
    site = values.dictionary_encode(null_encoding="encode").indices.to_numpy()
    sizes = np.bincount(site)
    if len(sizes) < 2:
        raise DataError(f"`{name}` has one level in the cohort, so it cannot divide it into folds.")
    filled, fold = np.zeros(spec.validation.outer), np.empty(len(sizes), dtype=np.int64)
    for level in np.argsort(-sizes, kind="stable"):
        fold[level] = filled.argmin()
        filled[fold[level]] += sizes[level]
    return np.asarray(fold[site])


def _require_events(spec: Spec, dataset: Dataset, split: Split) -> None:
    validation, outcomes, patients = spec.validation, dataset.outcomes, dataset.rows.patients
    is_final = split.is_final
    minimum = max(validation.outer, 2) * validation.inner if is_final else validation.inner
    sides = [
        ("the development rows" if is_final else f"training in {split.name}", split.train, minimum)
    ]
    if is_final and validation.holdout:
        sides.append(("the holdout", split.test, SMALLEST_COUNT))
    elif not is_final and not len(split.test):
        raise DataError(f"No row is left to test in {split.name}. Use fewer outer folds.")
    for title, rows, needed in sides:
        subset = outcomes[rows]
        cases = patients[rows][subset.event]
        others = np.setdiff1d(patients[rows][~subset.event & ~subset.censored], cases)
        for who, count in (("with", len(np.unique(cases))), ("known to be without", len(others))):
            if count < needed and rows is split.test:
                raise DataError(
                    f"Too few events or non-events: the holdout needs {needed} patients {who} the "
                    "outcome. Give it a larger share, or an earlier date. A patient who is trained "
                    f"on cannot be in it.\n{show_attrition(dataset.attrition)}"
                )
            if count < needed:
                raise DataError(
                    f"Too few events or non-events for {validation.outer} outer and "
                    f"{validation.inner} inner folds: {title} must have at least {needed} patients "
                    f"{who} the outcome. "
                    f"Use fewer folds, or a larger cohort.\n{show_attrition(dataset.attrition)}"
                )
