"""`features` and `subgroups`: the variables that the model reads, and that results are split by."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from riskops.core.expressions import Expression
from riskops.core.frozen import Frozen
from riskops.core.sql import identifier
from riskops.spec.data import Names
from riskops.spec.fields import Text, shorthand


class FeatureList(Frozen):
    include: Names = Field(min_length=1, description="Variables, with `*` wildcards.")
    except_: Names = Field(
        (), alias="except", description="Variables to leave out, with `*` wildcards."
    )


Features = Annotated[FeatureList, shorthand(FeatureList, list[Text], lambda v: {"include": v})]


def _named(entries: Any) -> Any:
    if isinstance(entries, dict):
        return entries
    named: dict[str, Any] = {}
    for entry in entries if isinstance(entries, list) else [entries]:
        if not isinstance(entry, str | dict):
            raise ValueError("Expected a variable, or `{name: expression}`.")
        named |= {entry: identifier(entry)} if isinstance(entry, str) else entry
    return named


Subgroups = Annotated[
    dict[str, Expression],
    BeforeValidator(
        _named, json_schema_input_type=dict[str, Expression] | list[Text | dict[str, Expression]]
    ),
]
