"""`held-out`: the risks that a version's evidence was computed from."""

import os
from pathlib import Path

import pandas as pd
import pyarrow.parquet

from riskops.core.errors import RiskopsError
from riskops.core.settings import Settings
from riskops.registry.client import Registry
from riskops.sources.tables.writing import write_table
from riskops.training.store import held_out_file


def held_out(
    model: str, out: str | os.PathLike[str] | None = None, *, settings: Settings | None = None
) -> pd.DataFrame:
    """Give a version's held-out risks, from which its evidence can be checked.

    Args:
        model: `name` for the champion, or `name/3` for a version.
        out: A .csv or .parquet file to write them to, which only its owner can read.
        settings: The store and the user. By default, those that the environment names.

    Returns:
        A row for each prediction, with its outcome, risks, flags, fold, baselines and subgroups.
            `development` is false for the rows of the holdout.

    Raises:
        RiskopsError: There is no such version, or it was trained with another private store.

    Example:
        >>> bool(riskops.held_out("readmission/1").risk.between(0, 1).all())
        True
    """
    settings = Settings.resolve(settings)
    version = Registry(settings).resolve(model)
    if not (file := held_out_file(version.digest, settings)).exists():
        raise RiskopsError(
            f"The held-out risks of {version} are not in this private store. "
            "Ask for them where it was trained."
        )
    table = pyarrow.parquet.read_table(file)
    if out is not None:
        write_table([table], Path(out))
    frame: pd.DataFrame = table.to_pandas()
    return frame
