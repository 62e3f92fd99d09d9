"""The variables that moved each patient's risk most."""

from typing import Any, TypedDict

import numpy as np

from riskops.cohort import Rows
from riskops.model import RiskModel

MAX_REASONS = 5
_CELLS_AT_ONCE = 5_000_000


class Reason(TypedDict):
    variable: str
    value: Any
    direction: str
    effect: float
    """Its SHAP value, on the learner's own scale."""


def main_reasons(model: RiskModel, rows: Rows) -> list[list[Reason]]:
    step = max(_CELLS_AT_ONCE // len(model.encoding.names), 1)
    parts = (np.arange(i, min(i + step, len(rows))) for i in range(0, len(rows), step))
    return [reasons for part in parts for reasons in _reasons(model, rows.take(part))]


def _reasons(model: RiskModel, rows: Rows) -> list[list[Reason]]:
    effects, names, dense = model.explain(rows), model.encoding.names, len(model.encoding.dense)
    largest = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :MAX_REASONS]
    kinds = {feature.name: feature.kind for feature in model.plan.features}

    def value(row: int, column: int) -> Any:
        if column < dense or rows.sparse is None:
            return rows.values[names[column]][row].as_py()
        number = float(rows.sparse[row, column - dense])
        return bool(number) if kinds[names[column]] == "boolean" else number

    return [
        [
            Reason(
                variable=names[column],
                value=value(row, column),
                direction="raises" if effects[row, column] > 0 else "lowers",
                effect=float(effects[row, column]),
            )
            for column in columns
            if effects[row, column]
        ]
        for row, columns in enumerate(largest.tolist())
    ]
