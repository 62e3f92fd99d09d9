"""Learning the risks by earlier horizons from the outer folds' held-out risks."""

from dataclasses import replace

import numpy as np

from riskops.cohort import Dataset
from riskops.core.arrays import Bools
from riskops.core.errors import DataError
from riskops.core.masking import SMALLEST_COUNT
from riskops.model.horizons import HorizonCurve, horizon_risks
from riskops.spec import Spec
from riskops.training.results import Training
from riskops.training.samples import sample_of


def horizon_times(spec: Spec, dataset: Dataset) -> dict[str, float]:
    """Each horizon in the unit of the follow-up times."""
    return {
        name: horizon / spec.outcome.window * dataset.outcomes.window * (1 + 1e-12)
        for name, horizon in spec.outcome.named_horizons.items()
    }


def require_horizon_events(spec: Spec, dataset: Dataset) -> None:
    for name, time in horizon_times(spec, dataset).items():
        if dataset.outcomes.until(time).event.sum() < SMALLEST_COUNT:
            raise DataError(
                f"Fewer than {SMALLEST_COUNT} events fall within {name}. Remove it from "
                "`outcome.horizons`, or check that `outcome.follow_up` gives the time of the event."
            )


def with_horizons(spec: Spec, dataset: Dataset, training: Training) -> Training:
    """Each fold's risks follow curves from the other folds, and the model's from them all."""
    if not spec.outcome.horizons:
        return training
    require_horizon_events(spec, dataset)
    outer, holdout = training.outer, training.holdout
    samples = {
        name: sample_of(dataset, outer.rows, [outer.risk], time)
        for name, time in horizon_times(spec, dataset).items()
    }

    def curves(rows: Bools) -> dict[str, HorizonCurve]:
        found = {name: HorizonCurve.fit(outer.risk[rows], s[rows]) for name, s in samples.items()}
        if any(np.isnan(curve.intercept) for curve in found.values()):
            raise DataError("The folds have too few early events for `outcome.horizons`.")
        return found

    risks = {name: np.empty(len(outer.rows)) for name in samples}
    for own, others in outer.fold_sides():
        for name, risk in horizon_risks(curves(others), outer.risk[own]).items():
            risks[name][own] = risk
    final = curves(outer.repeat == 0)
    return replace(
        training,
        model=replace(training.model, horizons=final),
        outer=replace(outer, horizons=risks),
        holdout=holdout and replace(holdout, horizons=horizon_risks(final, holdout.risk)),
    )
