"""The true risks of made-up patients."""

import os
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from riskops.core.arrays import Floats, Ints
from riskops.core.durations import UNITS
from riskops.core.errors import DataError
from riskops.synthetic.catalogue import catalogue
from riskops.synthetic.population import YEARS, Population

TRUTH = "metadata/truth"


def hazard_table(people: Population, person: Ints) -> pa.Table:
    """Each patient's yearly hazard of each event, in each calendar year."""
    keys = {"person_id": np.repeat(person, len(YEARS)), "year": np.tile(YEARS, len(person))}
    return pa.table(
        keys | {name: h.ravel().astype(np.float32) for name, h in people.hazards.items()}
    )


def true_risk(
    folder: str | os.PathLike[str],
    events: Sequence[str],
    subjects: Sequence[str],
    times: Sequence[np.datetime64],
    window: timedelta,
    after: str | None = None,
) -> Floats:
    """The chance of any of the catalogue's events before death, at the hazards of the index year.

    `after` names the event that each index time falls at, if it makes others likelier. Later
    changes in the patient's state, and sequels of later events, are not counted.
    """
    truth = pyarrow.parquet.read_table(Path(folder) / TRUTH).sort_by("person_id")
    wanted = pa.array(subjects).cast(pa.int64())
    first = pc.index_in(wanted, truth["person_id"].combine_chunks())
    if first.null_count:
        raise DataError(f"Some of these patients are not among those in {folder}.")
    year = np.asarray(times, "datetime64[Y]").astype(int) + 1970
    rows = first.to_numpy() + year.clip(YEARS[0], YEARS[-1]) - YEARS[0]
    sequels = catalogue().events[after].then if after else {}

    def exposure(name: str) -> Floats:
        days, years = sequels.get(name, (0, 0))
        reached = min(1, np.sqrt(window / timedelta(days))) if days else 1
        return np.asarray(
            truth[name].to_numpy()[rows] * (window / UNITS["y"] + years * reached), float
        )

    own = np.sum([exposure(name) for name in events], axis=0)
    total = own if "death" in events else own + exposure("death")
    return np.asarray(-np.expm1(-total) * own / total)
