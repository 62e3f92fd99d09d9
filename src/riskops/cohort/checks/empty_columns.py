"""Refusing to score a table in which a column that fed the model has gone empty."""

from collections.abc import Container, Iterable, Iterator, Mapping

from riskops.cohort.dataset import Rows
from riskops.core.errors import SourceError
from riskops.core.findings import FindingCode

_BY_CHANCE = 1e-6
_MAX_SHARE = 0.5
"""Patients of one batch are alike, so even a column that training always had needs 20 rows."""


def refusing_empty_columns(
    pieces: Iterable[Rows], filled: Mapping[str, float], accepted: Container[str]
) -> Iterator[Rows]:
    """The pieces, and then a SourceError. `filled` is each column's share of values in training."""
    empty, size = [] if FindingCode.COLUMN_EMPTY in accepted else list(filled), 0
    for rows in pieces:
        size += len(rows)
        empty = [name for name in empty if rows.values[name].null_count == len(rows)]
        yield rows
    if lost := [name for name in empty if (1 - min(filled[name], _MAX_SHARE)) ** size < _BY_CHANCE]:
        raise SourceError(
            f"No row has a value for {', '.join(f'`{name}`' for name in lost)}, which fed the "
            "model in training, so the risks would be wrong. Mend the export. "
            f"[{FindingCode.COLUMN_EMPTY}]"
        )
