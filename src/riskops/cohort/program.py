"""Named expressions, put in order, typed and run as one query. Every interface derives by this."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from graphlib import TopologicalSorter
from typing import NamedTuple, Self

import duckdb
import pyarrow as pa

from riskops.core.errors import DataError, did_you_mean
from riskops.core.expressions import bare_name, enclosed, names, references, text_constants
from riskops.core.frozen import Frozen
from riskops.core.masking import show_shape
from riskops.core.names import name_key
from riskops.core.prepared import planner
from riskops.core.sql import calculator, cause, identifier
from riskops.sources.tables.columns import ARROW_TYPES, ColumnKind

_FEW_ROWS = 256
_KINDS: dict[ColumnKind, str] = {
    "number": r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL.*",
    "boolean": "BOOLEAN",
    "time": "DATE|TIMESTAMP.*",
    "text": "VARCHAR",
}
_CASTS: dict[ColumnKind, str] = {
    "number": "CASE WHEN isfinite({0}::DOUBLE) THEN {0}::DOUBLE END",
    "boolean": "{0}",
    "time": "{0}::TIMESTAMP",
    "text": "{0}",
}


class RowFailedError(DataError):
    """An expression cannot be worked out for the row at `position`."""

    def __init__(self, message: str, position: int = 0) -> None:
        super().__init__(message)
        self.position = position


class Step(Frozen):
    """One named expression."""

    name: str
    expression: str
    kind: ColumnKind
    reads: dict[str, str]
    """Each name as the expression spells it, and the variable that it stands for."""
    is_copy: bool = False


class Program(Frozen):
    """Steps, each after those that it reads."""

    steps: tuple[Step, ...] = ()
    caseless: tuple[str, ...] = ()
    """The text variables that are compared without regard to letter case."""

    @cached_property
    def _by_name(self) -> dict[str, Step]:
        return {step.name: step for step in self.steps}

    def ancestry(self, wanted: Iterable[str]) -> set[str]:
        """The named variables and all that they are derived from."""
        found = set(wanted)
        for step in reversed(self.steps):
            if step.name in found:
                found.update(step.reads.values())
        return found

    def inputs(self, wanted: Iterable[str]) -> set[str]:
        """What the source must supply for the named variables."""
        return self.ancestry(wanted) - self._by_name.keys()

    def only(self, wanted: Iterable[str]) -> Self:
        needed = self.ancestry(wanted)
        return type(self)(
            steps=tuple(step for step in self.steps if step.name in needed),
            caseless=tuple(name for name in self.caseless if name in needed),
        )

    @cached_property
    def _computed(self) -> tuple[list[str], list[str]]:
        """The inputs that the query reads and the steps that it gives. Copies need no query."""
        computed = self.only(step.name for step in self.steps if not step.is_copy)
        made = [step.name for step in computed.steps]
        return sorted(computed.inputs(made)), made

    @cached_property
    def sql(self) -> str:
        """The query, over a relation called `inputs`."""
        known, made = (list(part) for part in self._computed)
        waiting, query = [self._by_name[name] for name in made], "inputs"
        while waiting:
            layer = [step for step in waiting if set(known).issuperset(step.reads.values())]
            waiting = [step for step in waiting if step not in layer]
            read = {
                name for step in layer if self._minds_case(step) for name in step.reads.values()
            }
            if caseless := [identifier(name) for name in self.caseless if name in read]:
                collated = ", ".join(f"{name} COLLATE NOCASE AS {name}" for name in caseless)
                query = f"(SELECT * REPLACE ({collated}) FROM {query})"
            respelt = {
                spelling.casefold(): f"{identifier(name)} AS {identifier(spelling)}"
                for step in layer
                for spelling, name in step.reads.items()
                if spelling.casefold() != name.casefold()
            }
            if respelt:
                query = f"(SELECT *, {', '.join(respelt.values())} FROM {query})"
            kept = known if waiting else [name for name in known if name in made]
            columns = [identifier(name) for name in kept] + [
                f"{_CASTS[step.kind].format(enclosed(step.expression))} AS {identifier(step.name)}"
                for step in layer
            ]
            query = "(SELECT " + ",\n  ".join(columns) + f"\nFROM {query})"
            known += [step.name for step in layer]
        return query[1:-1] if made else ""

    def _minds_case(self, step: Step) -> bool:
        """A collation slows the query, so only a step that can compare letters gets one."""
        has_letters = any(text.lower() != text.upper() for text in text_constants(step.expression))
        return has_letters or len(set(step.reads.values()).intersection(self.caseless)) > 1

    def run(self, inputs: pa.Table) -> pa.Table:
        """The inputs, with a column added for each step."""
        needed, made = self._computed
        values = inputs
        if made:
            # A query over constants alone still has to give one result for each row.
            source = inputs.select(needed) if needed else pa.table({"": pa.nulls(len(inputs))})
            results = self._query(source)
            for name in made:
                values = values.append_column(name, results[name])
        for step in self.steps:
            if step.is_copy and step.name not in made:
                values = values.append_column(step.name, values[next(iter(step.reads.values()))])
        return values

    @cached_property
    def _made(self) -> str:
        return f"SELECT {', '.join(map(identifier, self._computed[1]))} FROM ({self.sql})"

    @cached_property
    def _result_type(self) -> pa.DataType:
        made = self._computed[1]
        return pa.struct([(name, ARROW_TYPES[self._by_name[name].kind]) for name in made])

    def _query(self, source: pa.Table) -> pa.Table:
        if 0 < len(source) <= _FEW_ROWS:
            # The run below says what is wrong.
            with suppress(duckdb.Error, OSError, pa.ArrowException):
                name = planner().put(f"inputs_{abs(hash(self.sql))}", source)
                rows = planner().rows(f"WITH inputs AS NOT MATERIALIZED (FROM {name}) {self._made}")
                return pa.Table.from_struct_array(pa.array(rows, self._result_type))
        connection = calculator()
        try:
            connection.register("inputs", source)
            return connection.sql(self.sql).to_arrow_table()
        except (duckdb.Error, OSError) as error:
            # DuckDB quotes the value that it failed on, which is a patient's.
            reason = re.sub(
                r"(['\"(]).*['\")]|\b\d[\d.e+-]*", lambda m: show_shape(m[0]), cause(error)
            )
            failed = next(step for step in self.steps if self.only([step.name])._fails(source))
            alone = self.only([failed.name])
            row = bisect_left(range(len(source)), True, key=lambda n: alone._fails(source[: n + 1]))
            message = f"`{failed.name}` ({failed.expression}) failed: {reason}."
            raise RowFailedError(message, row) from None
        finally:
            connection.unregister("inputs")

    def _fails(self, source: pa.Table) -> bool:
        calculator().register("inputs", source)
        try:
            if self.sql:
                calculator().sql(self.sql).to_arrow_table()
        except (duckdb.Error, OSError):
            return True
        return False


class ExpressionFault(NamedTuple):
    message: str
    mistyped: tuple[str, ...] = ()
    """The variables whose kinds may be the cause."""


class _KindError(ValueError):
    """An expression does not fit the kinds of the variables that it reads."""


def compile_program(
    expressions: Mapping[str, str], inputs: Mapping[str, ColumnKind]
) -> tuple[Program, dict[str, ExpressionFault]]:
    """The program, and the fault in each expression that had to be left out of it."""
    spelling = {name_key(name): name for name in [*inputs, *expressions]}
    reads = {
        name: {read: spelling.get(name_key(read), read) for read in names(text)}
        for name, text in expressions.items()
    }
    kinds, steps, faults = dict(inputs), [], {}
    for name in TopologicalSorter({n: r.values() for n, r in reads.items()}).static_order():
        if name not in expressions:
            continue
        try:
            _check_names(expressions[name], spelling)
            if all(variable in kinds for variable in reads[name].values()):
                steps.append(_typed_step(name, expressions[name], reads[name], kinds))
                kinds[name] = steps[-1].kind
        except ValueError as error:
            mistyped = tuple(reads[name].values()) if isinstance(error, _KindError) else ()
            faults[name] = ExpressionFault(str(error), mistyped)
    caseless = tuple(name for name, kind in kinds.items() if kind == "text")
    return Program(steps=tuple(steps), caseless=caseless), faults


def _check_names(text: str, spelling: Mapping[str, str]) -> None:
    for path in references(text):
        name = ".".join(path)
        if len(path) > 1:
            raise ValueError(f'Put double quotes around a name that holds a dot: `"{name}"`.')
        if name_key(name) not in spelling:
            hint = did_you_mean(name, spelling.values()) or " Text needs 'single quotes'."
            raise ValueError(f"There is no column or variable `{name}`.{hint}")


def _typed_step(
    name: str, text: str, reads: dict[str, str], kinds: Mapping[str, ColumnKind]
) -> Step:
    if copied := bare_name(text):
        kind = kinds[reads[copied]]
        return Step(name=name, expression=text, kind=kind, reads=reads, is_copy=True)
    fields = {read.casefold(): ARROW_TYPES[kinds[variable]] for read, variable in reads.items()}
    empty = calculator().from_arrow(pa.schema(fields or {"": pa.bool_()}).empty_table())
    try:
        sql_type = str(empty.project(enclosed(text)).types[0])
    except duckdb.Error as error:
        held = ", ".join(f"`{variable}` is {kinds[variable]}" for variable in reads.values())
        raise _KindError(f"{cause(error).rstrip('.')}. In the data, {held}.") from None
    for kind, pattern in _KINDS.items():
        if re.fullmatch(pattern, sql_type):
            return Step(name=name, expression=text, kind=kind, reads=reads)
    raise ValueError(f"The result is {sql_type}; it must be a number, text, a time or true/false.")
