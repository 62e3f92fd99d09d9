"""`load`: a registered version, ready to score."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd
import pyarrow as pa

from riskops.artifact.bundle import Bundle
from riskops.core.settings import Settings
from riskops.model.risk_model import Scores
from riskops.registry.client import Registry, Version
from riskops.serving.scorer import Scorer
from riskops.sources.tables.raw import Tabular


@dataclass(frozen=True)
class LoadedModel:
    version: Version
    bundle: Bundle
    settings: Settings = field(repr=False)

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.version, self.bundle, self.settings)

    def predict(self, data: Tabular) -> pd.DataFrame:
        """`id`, `risk` and more for every row, in order. Rows outside the cohort are marked."""
        frame: pd.DataFrame = pa.concat_tables(map(self.table, self.scores(data))).to_pandas()
        return frame.set_axis(data.index) if isinstance(data, pd.DataFrame) else frame

    def scores(self, data: Tabular) -> Iterator[Scores]:
        return map(self.scorer.score, self.scorer.builder.read_to_score(data))

    def table(self, scores: Scores, **more: pa.Array) -> pa.Table:
        table, version = scores.table(), self.version
        more["model"] = pa.repeat(str(version), len(table))
        more["approved"] = pa.repeat(bool(version.approver), len(table))
        for name, column in more.items():
            table = table.append_column(name, column)
        return table


def load(model: str, *, settings: Settings | None = None) -> LoadedModel:
    """Load a registered version, after checking its files against the ledger.

    Args:
        model: `name` for the champion, or `name/3` for a version.
        settings: The store and the user. By default, those that the environment names.

    Returns:
        A model whose `predict` takes a file, a folder or a frame.

    Raises:
        RiskopsError: There is no such model or version.
        RefusedError: Its files have changed since it was registered.

    Example:
        >>> riskops.load("readmission").predict("stays.csv").risk.between(0, 1).all().item()
        True
    """
    settings = Settings.resolve(settings)
    registry = Registry(settings)
    version = registry.resolve(model)
    return LoadedModel(version, registry.load(version), settings)
