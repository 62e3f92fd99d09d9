"""Held-out predictions, kept in the private store."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from riskops.cohort import Dataset, Rows
from riskops.core.arrays import Bools, Floats, Ints
from riskops.core.settings import Settings
from riskops.sources.tables.writing import write_table
from riskops.stats.outcomes import EVENT
from riskops.training.results import HeldOut

_MIN_CORRELATION = 0.6


def held_out_table(dataset: Dataset, held: HeldOut, is_development: bool) -> pa.Table:
    rows, plan = dataset.rows.take(held.rows), dataset.plan
    columns = {
        "id": rows.id,
        "subject": rows.id if rows.subject.null_count else rows.subject,
        "index_time": rows.index_time,
        "outcome": dataset.outcomes.status[held.rows],
        "follow_up": dataset.outcomes.time[held.rows],
        "risk": held.risk,
        **{f"risk_{name}": risk for name, risk in held.horizons.items()},
        **{f"flag_{name}": flags for name, flags in held.flags.items()},
        "repeat": held.repeat,
        "fold": held.fold,
        "development": np.full(len(held.rows), is_development),
    }
    for each in plan.baselines:
        sides = {
            "baseline": each.read(rows.values),
            "baseline_risk": held.baseline_risks[each.name],
        }
        columns |= {
            f"{kind}_{each.name}": pa.array(v, from_pandas=True) for kind, v in sides.items()
        }
    return pa.table(columns | {f"subgroup_{g.name}": g.read(rows.values) for g in plan.subgroups})


def save_held_out(tables: list[pa.Table], digest: str, settings: Settings) -> None:
    """Save every held-out prediction under the digest of the version that it is evidence for."""
    write_table(tables, held_out_file(digest, settings))


def held_out_file(digest: str, settings: Settings) -> Path:
    return settings.private_folder("held-out") / f"{digest}.parquet"


def stored_risks(digest: str, rows: Rows, settings: Settings) -> tuple[Floats, Bools]:
    """A version's outer folds' risks for some rows, NaN if they lack one; and which were cases."""
    file = held_out_file(digest, settings)
    if not file.exists():
        return np.full(len(rows), np.nan), np.zeros(len(rows), dtype=bool)
    stored = pyarrow.parquet.read_table(
        file, filters=pc.field("development") & (pc.field("repeat") == 0)
    )
    # riskops 0.1.0 stored no index times, and only one of two specs may name `data.time`.
    has_times = "index_time" in stored.column_names and all(
        times.null_count < len(times) for times in (stored["index_time"], rows.index_time)
    )
    keys = ["id", "index_time"] if has_times else ["id"]
    known = stored.select([*keys, "risk", "outcome"]).to_pandas().drop_duplicates(keys, keep=False)
    wanted = pa.table({key: getattr(rows, key) for key in keys}).to_pandas()
    found = wanted.merge(known, how="left", on=keys)
    return found.risk.to_numpy(), (found.outcome == EVENT).to_numpy()


def are_same_cases(one: Bools, other: Bools) -> bool:
    """Whether rows with the same ids are the same rows: other data will not have the same cases."""
    if not (one.any() and other.any()) or one.all() or other.all():
        return False
    return bool(np.corrcoef(one, other)[0, 1] > _MIN_CORRELATION)


def earlier_holdout_uses(dataset: Dataset, rows: Ints, settings: Settings) -> int:
    """How many stored versions, of any model, were judged on a holdout with most of these rows."""
    ids, event = dataset.rows.id.take(rows), dataset.outcomes.event[rows]
    own = pa.table({"id": ids, "event": event}).to_pandas().groupby("id").event.max()
    uses = 0
    for file in settings.private_folder("held-out").glob("[!.]*.parquet"):
        stored = pyarrow.parquet.read_table(
            file, columns=["id", "outcome"], filters=~pc.field("development")
        ).to_pandas()
        theirs = (stored.outcome == EVENT).groupby(stored.id).max()
        mine, theirs = own.align(theirs, join="inner")
        uses += len(mine) > len(own) / 2 and are_same_cases(mine.to_numpy(), theirs.to_numpy())
    return uses
