"""One spelling for each level of a category: letter case makes no new level."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskops.core.masking import SMALLEST_COUNT


def common_spellings(
    values: pa.Array, positions: pa.Array
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Each level's commonest spelling: for common levels, and for rare ones that have several.

    `values` are a column's distinct cells, and `positions` says which one each row holds.
    """
    rows = np.bincount(positions.drop_null().to_numpy(), minlength=len(values))
    cells = pa.table({"level": pc.utf8_lower(values), "text": values, "rows": rows}).drop_null()
    cells = cells.filter(pc.not_equal(cells["level"], pc.utf8_upper(cells["text"])))
    levels = (
        cells.sort_by([("rows", "descending"), ("text", "ascending")])
        .group_by("level", use_threads=False)
        .aggregate([("text", "first"), ("text", "count"), ("rows", "sum")])
    )
    is_common = pc.greater_equal(levels["rows_sum"], SMALLEST_COUNT)
    varies = pc.and_not(pc.greater(levels["text_count"], 1), is_common)
    common, rare = (levels["text_first"].filter(which).to_pylist() for which in (is_common, varies))
    return tuple(sorted(common)), tuple(sorted(rare))


def respelt(values: pa.Array, levels: tuple[str, ...]) -> pa.Array:
    known = pa.array(levels, pa.string())
    return pc.coalesce(known.take(pc.index_in(pc.utf8_lower(values), pc.utf8_lower(known))), values)
