"""Synthetic rows whose risks are stored with a model, and checked whenever it is loaded."""

from typing import Any, Self

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from riskops.cohort import CohortPlan, Rows
from riskops.cohort.plan import Feature, Membership
from riskops.core.frozen import Frozen
from riskops.model.encoding import Encoding, fit_feature_encoding
from riskops.sources.tables.columns import ARROW_TYPES, ColumnKind

_ROWS = 8


class Canary(Frozen):
    """The program's inputs, so that a change in DuckDB is caught as well as one in a learner."""

    inputs: dict[str, tuple[ColumnKind, list[Any]]]
    sparse: list[list[float]] | None = None
    risks: tuple[float, ...] = ()

    @classmethod
    def generate(cls, plan: CohortPlan, encoding: Encoding, development: Rows) -> Self:
        """Draw each input on its own, from round numbers and from levels that many rows share."""
        rng = np.random.default_rng(0)
        inputs = {}
        for name in sorted(plan.required_inputs - set(encoding.sparse)):
            kind = next(k for k, t in ARROW_TYPES.items() if development.values[name].type == t)
            inputs[name] = (
                kind,
                _draw(Feature(name=name, kind=kind, categorical=kind == "text"), development, rng),
            )
        sparse = rng.random((_ROWS, len(encoding.sparse))) < 0.1
        return cls(inputs=inputs, sparse=sparse.astype(float).tolist() if encoding.sparse else None)

    def rows(self, plan: CohortPlan) -> Rows:
        columns = {
            name: pa.array(values).cast(ARROW_TYPES[kind])
            for name, (kind, values) in self.inputs.items()
        }
        program = plan.program.only(feature.name for feature in plan.features)
        nulls = pa.nulls(_ROWS, pa.string())
        return Rows(
            id=nulls,
            subject=nulls,
            index_time=nulls,
            values=program.run(pa.table(columns or {"": nulls})),
            membership=Membership(nulls, nulls),
            sparse=None if self.sparse is None else csr_array(np.array(self.sparse)),
        )


def _draw(input_: Feature, development: Rows, rng: np.random.Generator) -> list[Any]:
    if input_.kind == "time":
        return [f"{year}-06-15" for year in rng.integers(1990, 2030, _ROWS)]
    encoded = fit_feature_encoding(input_, development.values[input_.name])
    choices: list[Any] = list(encoded.levels or [])
    if input_.kind == "boolean":
        choices = [False, True]
    elif encoded.low is not None and encoded.high is not None:
        choices = [float(f"{x:.2g}") for x in np.linspace(encoded.low, encoded.high, 11)]
    if encoded.ever_missing or not choices:
        choices.append(None)
    return [choices[i] for i in rng.integers(len(choices), size=_ROWS)]
