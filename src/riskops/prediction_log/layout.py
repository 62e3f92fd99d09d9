"""How one version's variables are kept: as compressed Arrow batches, whose schema is kept once."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import pyarrow as pa
from scipy.sparse import csr_array

from riskops.model import RiskModel
from riskops.model.encoding import one_batch
from riskops.model.risk_model import Scores

_SPARSE = pa.map_(pa.int32(), pa.float64())
_CODEC = pa.Codec("zstd", 1)
_MERGED = 500
_EARLIER = {b"holds": b"earlier risk"}


@dataclass(frozen=True)
class Layout:
    """The columns are the dense features, then the subgroups, then the sparse features.

    After them, marked by `_EARLIER`, are any risks by earlier horizons.
    """

    schema: pa.Schema
    subgroups: list[str]
    sparse: list[str]

    @classmethod
    def stored(cls, schema: bytes, subgroups: str, sparse: str) -> Self:
        return cls(pa.ipc.read_schema(pa.py_buffer(schema)), *map(json.loads, (subgroups, sparse)))

    def unpack(self, batches: Iterable[tuple[int, bytes]]) -> pa.Table:
        merged, waiting = [self.schema.empty_table()], []
        for size, packed in batches:
            waiting.append(pa.ipc.read_record_batch(_CODEC.decompress(packed, size), self.schema))
            if len(waiting) == _MERGED:  # A batch of one row takes far more room than the row.
                merged.append(pa.Table.from_batches(waiting).combine_chunks())
                waiting = []
        return pa.concat_tables([*merged, pa.Table.from_batches(waiting, self.schema)])

    def columns(self, table: pa.Table) -> dict[str, pa.Array]:
        """`variables`, `subgroups`, `sparse` and any like `risk_1y`, as the reader gives them."""
        arrays = [column.combine_chunks() for column in table.columns]
        marked = [field.name for field in self.schema if field.metadata == _EARLIER]
        earlier = dict(zip(marked, arrays[len(arrays) - len(marked) :], strict=True))
        del arrays[len(arrays) - len(marked) :]
        if self.sparse:
            coded = arrays.pop()
            names = pa.array(self.sparse).take(coded.keys)
            sparse = pa.MapArray.from_arrays(coded.offsets, names, coded.items)
        else:
            sparse = pa.nulls(len(table), pa.map_(pa.string(), pa.float64()))
        dense = len(arrays) - len(self.subgroups)
        return earlier | {
            "subgroups": _struct(arrays[dense:], self.subgroups, len(table)),
            "variables": _struct(arrays[:dense], self.schema.names[:dense], len(table)),
            "sparse": sparse,
        }


def variables_of(model: RiskModel, scores: Scores) -> pa.RecordBatch:
    rows = scores.rows
    table = model.encoding.columns(rows.values)
    for group in model.plan.subgroups:
        table = table.append_column(group.name, group.read(rows.values))
    if rows.sparse is not None:
        table = table.append_column("sparse", _as_maps(rows.sparse))
    for name, risk in scores.earlier.items():
        table = table.append_column(pa.field(name, pa.float64(), metadata=_EARLIER), [risk])
    return one_batch(table)


def pack(batch: pa.RecordBatch) -> tuple[int, bytes]:
    message = batch.serialize()
    return message.size, _CODEC.compress(message, asbytes=True)


def _as_maps(sparse: csr_array) -> pa.Array:
    offsets, keys = (pa.array(part, pa.int32()) for part in (sparse.indptr, sparse.indices))
    return pa.MapArray.from_arrays(offsets, keys, pa.array(sparse.data, pa.float64()), _SPARSE)


def _struct(arrays: list[pa.Array], names: list[str], size: int) -> pa.Array:
    if not arrays:
        return pa.array([{}] * size, pa.struct([]))
    return pa.StructArray.from_arrays(arrays, names)
