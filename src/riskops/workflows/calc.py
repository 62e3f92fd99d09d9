"""`calc`: a clinical score for each row of a table."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskops.cohort.program import compile_program
from riskops.core.errors import DataError
from riskops.core.files import spare_inputs
from riskops.scores import Score, load_score
from riskops.sources.tables.columns import Column, ColumnKind, read_column
from riskops.sources.tables.raw import RawTable, Tabular, read_table
from riskops.sources.tables.writing import check_destination, write_table
from riskops.spec.data import CommandOptions

if TYPE_CHECKING:
    import pandas as pd


def calc(score: str | os.PathLike[str], data: Tabular, **options: Any) -> "pd.DataFrame":
    """Compute a clinical score for each row of a table.

    Args:
        score: A published score's name, or a YAML file that defines one.
        data: A file or a frame, with a column for each of the score's inputs.
        **options: `missing`, `encoding`, `decimal` and `sheet`, as under `data` in a spec.

    Returns:
        The table with `score`, its `score_band` and, where it does not apply, `score_reason`.

    Raises:
        RiskopsError: There is no such score.
        DataError: An input is absent or cannot be read.

    Example:
        >>> patient = pd.DataFrame([{"age_years": 50, "sex": "F", "creatinine_mg_dl": 1.0}])
        >>> riskops.calc("ckd_epi_2021", patient).score.round().tolist()
        [69.0]
    """
    frame: pd.DataFrame = _scored(load_score(str(score)), data, options).to_pandas()
    return frame


def calc_to(score: str, data: Tabular, out: Path, **options: Any) -> tuple[int, int]:
    """Write the same table, and count the rows and those to which the score does not apply."""
    check_destination(out)
    spare_inputs(out, data)
    table = _scored(load_score(score), data, options)
    return write_table([table], out), table["score"].null_count


def _scored(score: Score, data: Tabular, stated: dict[str, Any]) -> pa.Table:
    options = CommandOptions.of(stated)
    raw = read_table(data, options)
    if absent := [name for name in score.inputs if raw.find(name) is None]:
        raise DataError("\n".join(map(raw.no_column, absent)))
    kinds: dict[str, ColumnKind] = {
        n: "number" if i.range else "text" for n, i in score.inputs.items()
    }
    inputs = {n: read_column(raw, Column(name=n, kind=k), options) for n, k in kinds.items()}
    program, faults = compile_program({"=": score.expression({}), "?": score.reason({})}, kinds)
    if faults or any(step.name == "=" and step.kind != "number" for step in program.steps):
        why = faults["="].message if "=" in faults else "The formula must give a number."
        raise DataError(f"{score.title}: {why}")
    results = program.run(pa.table(inputs))
    undefined = pc.if_else(results["="].is_null(), "the formula has no value", None)
    added = {"score": results["="], "score_reason": pc.coalesce(results["?"], undefined)}
    if score.bands:
        added["score_band"] = _bands(score, results["="].to_numpy())
    return _with(raw, added)


def _bands(score: Score, values: np.ndarray) -> pa.Array:
    names = sorted(score.bands, key=score.bands.__getitem__)
    position = np.searchsorted([score.bands[name] for name in names], values, side="right") - 1
    return pa.array(names).take(pa.array(position, mask=np.isnan(values) | (position < 0)))


def _with(raw: RawTable, added: dict[str, pa.Array]) -> pa.Table:
    table = raw.cells
    for name, column in added.items():
        if raw.find(name):
            raise DataError(f"{raw.origin} already has a column `{name}`. Rename it.")
        table = table.append_column(name, column)
    return table
