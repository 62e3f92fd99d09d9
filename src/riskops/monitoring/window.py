"""The rows to check, from the prediction log or from a table."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskops.cohort import Rows, build_dataset_like
from riskops.core.arrays import Floats, Ints
from riskops.core.errors import SpecError
from riskops.monitoring.checks import LEAST_ROWS
from riskops.registry.bundle import Bundle
from riskops.registry.store import Version
from riskops.serving.log import PredictionLog
from riskops.sources.table import Tabular
from riskops.stats.outcomes import Outcomes
from riskops.training.store import development_rows

_NO_OUTCOMES = "Calibration was not judged: there are no outcomes."
_SEEN = "Calibration was not judged: these are the development data."


@dataclass(frozen=True)
class Window:
    """Rows within the cohort."""

    features: Floats
    risk: Floats
    patients: Ints
    judged: tuple[Outcomes, Floats, Ints] | None = None
    """Outcomes, risks and patients of the rows that calibration can be judged on."""
    notes: tuple[str, ...] = ()


def window_from_log(version: Version, bundle: Bundle) -> Window:
    log = PredictionLog().read(version.name, version.number)
    if not len(log):
        return Window(np.empty((0, 0)), np.empty(0), np.empty(0, dtype=np.int64))
    log = log.filter(log["in_cohort"].cast(pa.bool_()).fill_null(True))
    columns = [
        f.numbers(pc.struct_field(log["variables"], [f.name])) for f in bundle.model.encoding.dense
    ]
    subjects = pc.coalesce(log["subject"].cast(pa.string()), log["prediction_id"])
    patients = subjects.combine_chunks().dictionary_encode().indices.to_numpy()
    return Window(np.column_stack(columns), log["risk"].to_numpy(), patients, notes=(_NO_OUTCOMES,))


def window_from_table(data: Tabular, bundle: Bundle) -> Window:
    model = bundle.model
    rows = Rows.joined(model.definition.read(data))
    rows = rows.take(np.flatnonzero(rows.membership.in_cohort.fill_null(True)))
    matrix = model.encoding.matrix(rows)
    window = (matrix.dense, model.predictor.risk(matrix), rows.patients)
    try:
        dataset = build_dataset_like(model.definition, bundle.spec, data)
    except SpecError:
        return Window(*window, notes=(_NO_OUTCOMES,))
    new = np.flatnonzero(~development_rows(dataset, bundle.digest))
    if len(new) < LEAST_ROWS or dataset.fingerprint == bundle.record.data_fingerprint:
        return Window(*window, notes=(_SEEN,))
    unseen = dataset.rows.take(new)
    return Window(*window, (dataset.outcomes[new], model.risk(unseen), unseen.patients))
