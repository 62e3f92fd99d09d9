"""A made-up row that a model will score, from the check rows stored with it."""

from riskops.cohort.requests import SentRow
from riskops.serving.scorer import Scorer


def example_row(scorer: Scorer) -> SentRow:
    model = scorer.model
    columns = {name: values for name, (_, values) in model.canary.inputs.items()}
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    fullest: SentRow = min(rows, key=lambda row: list(row.values()).count(None), default={})
    for feature in model.encoding.dense:  # A check row may hold any number for a numbered category.
        if feature.levels and type(fullest.get(feature.name)) is float:
            fullest[feature.name] = feature.levels[0]
    return scorer.builder.request_example(fullest)
