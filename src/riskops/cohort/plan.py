"""What to compute for each row: frozen data, stored with a model. Builders do the reading."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskops.cohort.program import Program
from riskops.core.arrays import Bools, Floats
from riskops.core.errors import DataError
from riskops.core.frozen import Frozen
from riskops.core.timestamps import TimeRule
from riskops.sources.tables.columns import ColumnKind
from riskops.spec.data import Data

MISSING_LEVEL = "missing"


class Feature(Frozen):
    name: str
    kind: ColumnKind
    categorical: bool = False
    sparse: bool = False
    """Whether its values are in `Rows.sparse` rather than `Rows.values`."""


class Derived(Frozen):
    """Something that the spec names, and the column that the program puts it in."""

    name: str
    column: str


class Criterion(Derived):
    rule: Literal["include", "exclude", "development_only"]

    def evaluate(self, values: pa.Table) -> tuple[Bools, Bools]:
        """The rows that fail, and the rows for which the criterion is unknown."""
        true, unknown = truth(values, self.column)
        return (true if self.rule == "exclude" else ~true), unknown


class BaselineColumn(Derived):
    is_risk: bool
    """Whether it is a probability for the outcome's own window, rather than points."""

    def read(self, values: pa.Table) -> Floats:
        """The baseline for each row; NaN where it does not apply."""
        numbers: Floats = values[self.column].cast(pa.float64()).to_numpy()
        if self.is_risk and ((numbers < 0) | (numbers > 1)).any():
            raise DataError(
                f"The baseline `{self.name}` has risks outside 0 to 1. "
                "Divide percentages by 100, or state it as `points`."
            )
        return numbers


class Subgroup(Derived):
    words: tuple[str, str] | None = None

    def read(self, values: pa.Table) -> pa.ChunkedArray:
        """Each row's level, as text."""
        return as_text(values[self.column], self.words).fill_null(MISSING_LEVEL)


@dataclass(frozen=True)
class Membership:
    """Whether rows belong to the cohort that the model was made for."""

    reason: pa.Array
    """The first criterion that each row fails; null where it fails none."""
    in_cohort: pa.Array
    """Null where a criterion could not be tested, because the caller left out its inputs."""


class CohortPlan(Frozen, ABC):
    """The part of a plan that is the same for every kind of source."""

    knows_event_times: ClassVar[bool]
    """Whether riskops itself keeps later events out of the variables."""

    program: Program
    features: tuple[Feature, ...]
    criteria: tuple[Criterion, ...]
    baselines: tuple[BaselineColumn, ...]
    subgroups: tuple[Subgroup, ...]
    times: TimeRule = TimeRule()
    accept: dict[str, str] = {}
    """The spec's, which holds for the data that is scored too."""

    @property
    def time_zone(self) -> str | None:
        return self.times.zone

    def in_zone(self, zone: str) -> Self:
        """The same plan, for a source whose zone was stated after training."""
        return self.changed(times=TimeRule(zone=zone))

    @cached_property
    def required_inputs(self) -> set[str]:
        """The inputs behind the features. The others serve criteria, baselines and subgroups."""
        return self.program.inputs(feature.name for feature in self.features)

    def derive(self, inputs: pa.Table, absent: Mapping[str, Bools]) -> tuple[pa.Table, Membership]:
        """Run the program. `absent` marks, for optional inputs, the rows that did not supply them.

        An expression may turn a null into a value, so whatever rests on an absent input is
        blanked: not sent is not the same as missing.
        """
        values = self.program.run(inputs)
        untested: dict[str, Bools] = {}
        for column, sources in self._optional_results.items():
            if masks := [absent[name] for name in sources if name in absent]:
                untested[column] = np.logical_or.reduce(masks)
                blanked = pc.if_else(untested[column], None, values[column])
                values = values.set_column(values.column_names.index(column), column, blanked)
        reason = np.full(len(values), None, dtype=object)
        outside, unsure = np.zeros((2, len(values)), dtype=bool)
        for criterion in reversed(self.criteria):
            skipped = untested.get(criterion.column, np.False_)
            fails = criterion.evaluate(values)[0] & ~skipped
            reason[fails] = f"{criterion.rule}: {criterion.name}"
            outside |= fails
            unsure |= skipped
        in_cohort = pa.array(~outside, mask=unsure & ~outside)
        return values, Membership(pa.array(reason, pa.string()), in_cohort)

    @abstractmethod
    def at(self, data: Data) -> Self:
        """The same plan, with another source as its own."""

    @cached_property
    def _optional_results(self) -> dict[str, set[str]]:
        parts = (*self.criteria, *self.baselines, *self.subgroups)
        return {part.column: self.program.inputs([part.column]) for part in parts}


def truth(values: pa.Table, column: str) -> tuple[Bools, Bools]:
    """Where a condition is true, and where it is unknown. It may be held as 0 and 1."""
    numbers = values[column].cast(pa.float64()).to_numpy()
    unknown = np.isnan(numbers)
    if not (unknown | (numbers == 0) | (numbers == 1)).all():
        raise DataError(
            f"`{column}` holds numbers other than 0 and 1. Say which count, such as `x = 2`."
        )
    return numbers == 1, unknown


def as_text(values: pa.ChunkedArray, words: tuple[str, str] | None = None) -> pa.ChunkedArray:
    """Values as labels, with true and false in the source's own words."""
    return pc.if_else(values, words[1], words[0]) if words else values.cast(pa.string())
