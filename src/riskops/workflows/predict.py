"""`predict`: batch scores, to a file."""

import os
from pathlib import Path

from riskops.core.errors import RiskopsError
from riskops.core.frozen import Frozen
from riskops.sources.table import Tabular
from riskops.sources.writing import check_destination, write_table
from riskops.workflows.load import load


class Predicted(Frozen):
    name: str
    version: int
    rows: int
    out: Path


def predict(model: str, data: Tabular, out: str | os.PathLike[str]) -> Predicted:
    """Score every row, in order. The file is written whole or not at all."""
    out = Path(out)
    check_destination(out)
    if isinstance(data, str | os.PathLike) and Path(data).resolve() == out.resolve():
        raise RiskopsError(f"{out} is the input. Name another file for the risks.")
    loaded = load(model)
    rows = write_table(loaded.scored_pieces(data), out)
    return Predicted(name=loaded.version.name, version=loaded.version.number, rows=rows, out=out)
