"""The one interface through which a plan is run, on a table or on patient records."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from datetime import date
from typing import ClassVar

import pyarrow as pa

from riskops.cohort.dataset import Dataset, Rows
from riskops.cohort.requests import JsonSchema, ParsedRequest, SentRow
from riskops.sources.requests import TimeLike
from riskops.sources.tables.raw import Tabular
from riskops.spec import Spec


class RowBuilder(ABC):
    """Turns data into a plan's rows. However a row arrives, it gets the variables that training
    would have given it. `data` is a file, folder, URL or frame; None is the plan's own source.
    """

    max_request_rows: ClassVar[int]
    is_quick: ClassVar[bool]
    """Whether a request's rows cost so little that many requests can share one pass."""

    @abstractmethod
    def read(self, data: "Tabular | None" = None) -> Iterator[Rows]:
        """Every row, in pieces that fit in memory. Rows outside the cohort are marked."""

    def read_to_score(self, data: "Tabular | None" = None) -> Iterator[Rows]:
        """The same, for risks that will be used: SourceError if an input has gone missing."""
        return self.read(data)

    @abstractmethod
    def rows_on(self, first: date, last: date, data: "Tabular | None" = None) -> Rows:
        """The rows in the cohort whose index time falls on those days."""

    @abstractmethod
    def rows_at(
        self, subjects: Sequence[str], times: Sequence[TimeLike], data: "Tabular | None" = None
    ) -> Rows:
        """Look patients up, each at a time. Raises DataError for one who is not there."""

    @abstractmethod
    def from_request(self, sent: Sequence[SentRow]) -> ParsedRequest:
        """A request's rows. An absent field that the model needs is an error."""

    @abstractmethod
    def request_schema(self) -> JsonSchema:
        """Of one row of a request."""

    @abstractmethod
    def request_example(self, values: SentRow) -> SentRow:
        """A made-up row that can be scored, with some of the given values for its inputs."""

    @abstractmethod
    def dataset(self, spec: Spec, data: "Tabular | None" = None) -> Dataset:
        """The spec's cohort and outcome, in `data` or else the spec's source, with the plan's
        variables. Variables that the data lacks are missing, and a finding names them.
        """

    def outcomes(self, spec: Spec, data: "Tabular | None" = None) -> Dataset:
        """The spec's outcome for at least the cohort's rows, perhaps without their variables."""
        return self.dataset(spec, data)

    @abstractmethod
    def identity(self, rows: Rows) -> pa.Array:
        """What, with its index time, ties a logged row to the same row in the source."""
