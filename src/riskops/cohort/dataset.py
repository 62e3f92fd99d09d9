"""Rows at their index times, and those rows with their outcomes."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskops.cohort.attrition import AttritionStep, show_attrition
from riskops.cohort.plan import CohortPlan, Feature, Membership
from riskops.core.arrays import Bools, Ints
from riskops.core.documents import KeyPath
from riskops.core.errors import DataError, SpecError, did_you_mean
from riskops.core.finding_codes import Stage
from riskops.core.findings import (
    Finding,
    FindingAction,
    FindingCode,
    RowFinding,
    stop_if_blocked,
    with_accepted,
)
from riskops.core.names import name_key
from riskops.spec import Spec
from riskops.stats.outcomes import Outcomes

if TYPE_CHECKING:
    from scipy.sparse import csr_array

DataMark = Literal["synthetic_data", "uncorrected_sampling"]
_PIECE_CELLS = 30_000_000


@dataclass(frozen=True)
class Rows:
    """What was known at each row's index time. Identifiers are text."""

    id: pa.Array
    subject: pa.Array
    """Null throughout if the source does not identify patients."""
    index_time: pa.Array
    values: pa.Table
    """Every variable, and a column for each criterion, baseline and subgroup."""
    membership: Membership
    sparse: "csr_array | None" = None
    """The sparse features, in the order of `CohortPlan.features`."""
    findings: tuple[RowFinding, ...] = ()
    """What was amiss in reading some of the rows."""

    def __len__(self) -> int:
        return len(self.id)

    @classmethod
    def joined(cls, pieces: Iterable[Self]) -> Self:
        """One or more pieces, end to end."""
        from scipy.sparse import vstack

        each = list(pieces)
        ids, subjects, times, reasons, inside = (
            pa.concat_arrays([attrgetter(name)(rows) for rows in each])
            for name in ("id", "subject", "index_time", "membership.reason", "membership.in_cohort")
        )
        values = pa.concat_tables(rows.values for rows in each)
        sparse = None if each[0].sparse is None else vstack([r.sparse for r in each], format="csr")
        found: dict[tuple[FindingCode, str], Bools] = {}
        start = 0
        for rows in each:
            for among, code, message in rows.findings:
                marks = found.setdefault((code, message), np.zeros(len(ids), dtype=bool))
                marks[start : start + len(rows)] = among
            start += len(rows)
        findings = tuple(RowFinding(marks, *what) for what, marks in found.items())
        return cls(ids, subjects, times, values, Membership(reasons, inside), sparse, findings)

    def take(self, positions: Ints) -> Self:
        member = self.membership
        return replace(
            self,
            id=self.id.take(positions),
            subject=self.subject.take(positions),
            index_time=self.index_time.take(positions),
            values=self.values.take(positions),
            membership=Membership(member.reason.take(positions), member.in_cohort.take(positions)),
            sparse=None if self.sparse is None else self.sparse[positions],
            findings=tuple(each._replace(rows=each.rows[positions]) for each in self.findings),
        )

    @property
    def keys(self) -> pa.Array:
        """Each row's id with its index time, since one id may be scored at several times."""
        times = self.index_time.cast(pa.string()).fill_null("")
        return pc.binary_join_element_wise(self.id, times, "@")

    @cached_property
    def patients(self) -> Ints:
        """A number for each row's patient. Without subjects, each row is its own patient."""
        if self.subject.null_count == len(self):
            return np.arange(len(self))
        numbers: Ints = self.subject.dictionary_encode().indices.to_numpy().astype(np.int64)
        return numbers


@dataclass(frozen=True)
class Dataset:
    """The cohort, ready to train on."""

    plan: CohortPlan
    rows: Rows
    outcomes: Outcomes
    attrition: tuple[AttritionStep, ...]
    variables: pa.Table
    """The variables as `extract` writes them."""
    parts: dict[str, Bools] = field(default_factory=dict)
    """For a composite outcome, the rows whose event was of each kind."""
    queries: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    marks: tuple[DataMark, ...] = ()
    coded: "tuple[tuple[Feature, ...], csr_array] | None" = None
    """Every `by_code` variable, whether or not it is a feature."""

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def events(self) -> int:
        return int(self.outcomes.event.sum())

    def variable(self, name: str, spec: Spec, path: KeyPath) -> pa.ChunkedArray:
        """The variable that the spec names at a path."""
        known = self.variables.column_names
        for column in known:
            if name_key(column) == name_key(name):
                return self.variables[column]
        message = f"No variable `{name}` is known at the index time.{did_you_mean(name, known)}"
        raise SpecError([spec.problem(path, message)])

    def require_events(self) -> None:
        """Refuse a cohort in which nobody, or everybody, had the outcome."""
        if not 0 < self.events < len(self):
            fault = "no events" if not self.events else "no row without the outcome"
            problem = f"The cohort has {fault if len(self) else 'no rows'}."
            messages = (finding.message for finding in self.findings)
            raise DataError("\n".join([problem, show_attrition(self.attrition), *messages]))

    def noting(self, *findings: Finding) -> Self:
        """With more findings. Those that the plan accepts no longer block."""
        found = dict.fromkeys((*self.findings, *findings))
        return replace(self, findings=with_accepted(found, self.plan.accept))

    def usable(self, *stages: Stage) -> Self:
        """Raises BlockedError if a finding about the data, or of those stages, blocks."""
        stop_if_blocked(self.findings, Stage.DATA, *stages)
        return self

    def at_another_site(self) -> Self:
        """A trained model's design is settled, so only findings about the data can block here."""
        findings = (
            each.changed(action=FindingAction.NOTED)
            if each.blocks and FindingCode(each.code).stage != Stage.DATA
            else each
            for each in self.noting().findings
        )
        return replace(self, findings=tuple(findings)).usable()

    def table(self) -> pa.Table:
        """The columns that `extract` writes."""
        return pa.concat_tables(self.pieces())

    def pieces(self) -> Iterator[pa.Table]:
        """The same, in pieces in which even the sparse variables fit in memory."""
        dense = self._dense()
        if self.coded is None:
            yield dense
            return
        coded, matrix = self.coded
        step = _PIECE_CELLS // len(coded)
        for start in range(0, max(len(self), 1), step):
            piece, block = dense.slice(start, step), matrix[start : start + step].T.toarray()
            columns = [
                cells != 0 if variable.kind == "boolean" else cells
                for variable, cells in zip(coded, block, strict=True)
            ]
            names = [*piece.column_names, *(variable.name for variable in coded)]
            yield pa.table([*piece.columns, *columns], names=names)

    def _dense(self) -> pa.Table:
        rows = self.rows
        leading = {
            "id": rows.id,
            "subject": rows.id if rows.subject.null_count else rows.subject,
            "index_time": rows.index_time,
            "outcome": self.outcomes.status,
            "follow_up": self.outcomes.time,
        }
        names = [name for name in self.variables.column_names if name.lower() not in leading]
        return pa.table(leading | {name: self.variables[name] for name in names})

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the values that training reads, whatever file they came in."""
        digest = hashlib.sha256()
        arrays: list[np.ndarray] = [self.rows.patients, self.outcomes.status, self.outcomes.time]
        if self.rows.sparse is not None:
            arrays += [self.rows.sparse.indptr, self.rows.sparse.indices, self.rows.sparse.data]
        for name in sorted(self.rows.values.column_names):
            column = self.rows.values[name].combine_chunks()
            if pa.types.is_string(column.type):
                encoded = column.dictionary_encode()
                digest.update(repr(encoded.dictionary.to_pylist()).encode())
                column = encoded.indices
            elif pa.types.is_timestamp(column.type):
                column = column.cast(pa.int64())
            arrays.append(column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
        for array in arrays:
            digest.update(np.ascontiguousarray(array, dtype=np.float64).data)
        return digest.hexdigest()
