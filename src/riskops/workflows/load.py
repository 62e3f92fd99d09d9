"""`load`: a registered version, ready to score."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from riskops.registry.bundle import Bundle
from riskops.registry.store import Registry, Version
from riskops.sources.table import Tabular


@dataclass(frozen=True)
class LoadedModel:
    version: Version
    bundle: Bundle

    def predict(self, data: Tabular) -> pd.DataFrame:
        """`id`, `risk` and more for every row, in order. Rows outside the cohort are marked."""
        frame: pd.DataFrame = pa.concat_tables(self.scored_pieces(data)).to_pandas()
        return frame.set_axis(data.index) if isinstance(data, pd.DataFrame) else frame

    def scored_pieces(self, data: Tabular) -> Iterator[pa.Table]:
        model, version = self.bundle.model, self.version
        for rows in model.definition.read(data):
            table = (
                model.score(rows).table().append_column("model", pa.repeat(str(version), len(rows)))
            )
            yield table.append_column("approved", pa.repeat(bool(version.approver), len(rows)))


def load(model: str) -> LoadedModel:
    """`name` loads that model's champion, and `name/3` its third version."""
    registry = Registry()
    version = registry.resolve(model)
    return LoadedModel(version, registry.load(version))
