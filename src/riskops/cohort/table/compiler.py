"""Checking a spec against a table's header and cells."""

from collections import defaultdict
from dataclasses import dataclass

from riskops.cohort.checks.repeats import is_patient_id
from riskops.cohort.compiler import Compiler, describe_features, with_derived
from riskops.cohort.plan import BaselineColumn, Criterion, Feature, Subgroup
from riskops.cohort.program import Program
from riskops.cohort.table.outcome import TableOutcome
from riskops.core.errors import DataError, did_you_mean
from riskops.core.expressions import names, text_constants
from riskops.core.names import matches, name_key
from riskops.sources.tables.cells import DOUBTFUL_WORDS, NULL_WORDS
from riskops.sources.tables.columns import Column, ColumnKind, first_non_number, infer_column
from riskops.sources.tables.raw import RawTable
from riskops.spec import Spec
from riskops.spec.data import BoundedRule

_IDENTIFIER_KINDS: dict[str, ColumnKind] = {"id": "text", "subject": "text", "time": "time"}


@dataclass(frozen=True)
class CompiledTable:
    columns: tuple[Column, ...]
    program: Program
    identifiers: dict[str, str]
    """The columns named as `id`, `subject` and `time`."""
    variables: tuple[str, ...]
    """The columns and derived variables that are known at the index time."""
    features: tuple[Feature, ...]
    criteria: tuple[Criterion, ...]
    baselines: tuple[BaselineColumn, ...]
    subgroups: tuple[Subgroup, ...]
    outcome: TableOutcome
    codes: frozenset[str]
    """The columns that hold codes, not quantities."""
    patient_ids: tuple[str, ...]
    """The columns that seem to identify patients, whatever the spec says."""

    @property
    def used(self) -> set[str]:
        """The columns on which the cohort, its outcome or the model rests."""
        criteria = (criterion.column for criterion in self.criteria)
        keys = self.identifiers.values()
        return self.program.inputs([*self.scored, *criteria, *self.outcome.columns, *keys])

    @property
    def scoring_criteria(self) -> tuple[Criterion, ...]:
        return tuple(c for c in self.criteria if c.rule != "development_only")

    @property
    def scored(self) -> list[str]:
        """What is worked out for a patient who is scored later."""
        others = (*self.scoring_criteria, *self.baselines, *self.subgroups)
        return [feature.name for feature in self.features] + [part.column for part in others]

    @property
    def scoring_program(self) -> Program:
        return self.program.only(self.scored)


def compile_table(spec: Spec, raw: RawTable, frozen: tuple[Column, ...] = ()) -> CompiledTable:
    """Raises one SpecError with every way in which the spec and the table disagree.

    Columns that a model has `frozen` keep their names and kinds, whatever this table holds.
    """
    if not raw.cells.num_rows:
        raise DataError(f"{raw.origin} has a header and no rows.")
    compiler = Compiler(spec)
    outcome = TableOutcome.stated_in(compiler)
    headers = _headers(compiler, raw, frozen)
    compiler.state_missing_shares(headers)
    identifiers = {
        key: name
        for key in _IDENTIFIER_KINDS
        if not (key == "subject" and spec.table.subject == "none")
        for name in _named_columns(compiler, key, headers, raw)
    }
    future = _named_columns(compiler, "future", headers, raw)
    categorical = _named_columns(compiler, "categorical", [*headers, *compiler.variables], raw)
    columns = _columns(compiler, raw, headers, identifiers, categorical, frozen)
    non_numeric = {
        column.name: f"{place} keeps `{column.name}` from being a number. Correct it, list it "
        "under `data.missing`, set `data.bounded` for values like `>#`, or list the column under "
        "`data.categorical` if it holds codes."
        for column in columns
        if column.kind == "text"
        and column not in frozen
        and column.name not in (*categorical, *identifiers.values())
        and (place := first_non_number(raw, column.name, spec.table))
    }
    program = compiler.compile({column.name: column.kind for column in columns}, non_numeric)
    kinds = {c.name: c.kind for c in columns} | {step.name: step.kind for step in program.steps}

    declared = with_derived(
        program, {name: f"`{name}` is listed under `data.future`" for name in future}
    )
    read = {name: f"`outcome` reads `{name}`" for name in program.inputs(outcome.columns)}
    from_the_future = with_derived(program, read) | declared
    for criterion in compiler.criteria:
        _refuse_reading(compiler, criterion.column, declared)
    for part in (*compiler.baselines, *compiler.subgroups):
        _refuse_reading(compiler, part.column, from_the_future)

    keys = {n: f"`{n}` is an identifier" for key, n in identifiers.items() if key != "time"}
    times = {n: "it is a time; derive a number from it" for n, k in kinds.items() if k == "time"}
    patient_ids = tuple(
        c.name for c in columns if c.name not in keys and is_patient_id(c.name, raw.column(c.name))
    )
    chosen = compiler.match_features(
        [*headers, *compiler.variables],
        times | with_derived(program, keys) | from_the_future,
        by_name=patient_ids,
    )
    copies = {step.name: next(iter(step.reads.values())) for step in program.steps if step.is_copy}
    for name in chosen:
        if name not in categorical and (reason := non_numeric.get(copies.get(name, name))):
            compiler.report(["features"], reason)
    compiler.raise_problems()

    words = {column.name: column.words for column in columns}
    return CompiledTable(
        columns=columns,
        program=program,
        identifiers=identifiers,
        variables=tuple(
            n for n in (*headers, *compiler.variables) if n in kinds and n not in from_the_future
        ),
        features=describe_features(chosen, kinds, categorical),
        criteria=compiler.criteria,
        baselines=compiler.baselines,
        subgroups=tuple(
            group.model_copy(update={"words": words.get(copies.get(group.column, ""))})
            for group in compiler.subgroups
        ),
        outcome=outcome,
        codes=frozenset(
            [*categorical, *patient_ids, *(copies[name] for name in categorical if name in copies)]
        ),
        patient_ids=patient_ids,
    )


def _headers(compiler: Compiler, raw: RawTable, frozen: tuple[Column, ...]) -> list[str]:
    """The table's columns, spelt as the spec spells them, so that a header's case is no matter."""
    spec = compiler.spec
    stated = [name for item in compiler.stated.values() for name in names(item.text)]
    stated += filter(
        None, [*spec.features.include, spec.table.id, spec.table.subject, spec.table.time]
    )
    spelling = {name_key(name): name for name in [*stated, *(column.name for column in frozen)]}
    taken = {name_key(column): column for column in compiler.stated}
    headers = []
    for header in raw.cells.column_names:
        if clash := taken.get(name_key(header)):
            message = f"{raw.origin} already has a column `{header}`. Choose another name."
            compiler.report(compiler.stated[clash].path, message)
        else:
            headers.append(spelling.get(name_key(header), header))
    return headers


def _named_columns(compiler: Compiler, key: str, known: list[str], raw: RawTable) -> list[str]:
    stated = getattr(compiler.spec.table, key) or ()
    found = []
    for i, pattern in enumerate([stated] if isinstance(stated, str) else stated):
        matched = [name for name in known if matches(pattern, name)]
        if not matched:
            message = f"{raw.origin} has no column `{pattern}`.{did_you_mean(pattern, known)}"
            compiler.report(("data", key, i), message)
        found += matched
    return found


def _columns(
    compiler: Compiler,
    raw: RawTable,
    headers: list[str],
    identifiers: dict[str, str],
    categorical: list[str],
    frozen: tuple[Column, ...],
) -> tuple[Column, ...]:
    """Each column's kind. One that cannot be read is left out, unless the spec needs it."""
    fixed = {column.name: column for column in frozen}
    fixed |= {n: Column(name=n, kind=_IDENTIFIER_KINDS[key]) for key, n in identifiers.items()}
    features = compiler.spec.features
    read = {name_key(name) for item in compiler.stated.values() for name in names(item.text)}
    columns, named, bounded = [], _named_words(compiler), _bounded(compiler, headers, raw)
    for name in headers:
        try:
            if name in fixed:
                columns.append(fixed[name])
                continue
            words, table = tuple(sorted(named[name_key(name)])), compiler.spec.table
            options = table.changed(keep=table.keep + words)
            column = infer_column(raw, name, options, name in categorical, bounded.get(name))
            columns.append(column.changed(named=words) if column.kind == "text" else column)
        except DataError:
            is_feature = any(matches(pattern, name) for pattern in features.include)
            is_feature &= not any(matches(pattern, name) for pattern in features.except_)
            if is_feature or name_key(name) in read:
                raise
    return tuple(columns)


def _named_words(compiler: Compiler) -> dict[str, set[str]]:
    """For each variable, the words such as NA that an expression which reads it holds."""
    named: dict[str, set[str]] = defaultdict(set)
    for item in compiler.stated.values():
        for name in names(item.text):
            named[name_key(name)] |= text_constants(item.text) & {*DOUBTFUL_WORDS, *NULL_WORDS}
    for name in compiler.variables:
        for read in names(compiler.stated[name].text):
            named[name_key(read)] |= named[name_key(name)]
    return named


def _bounded(compiler: Compiler, headers: list[str], raw: RawTable) -> dict[str, BoundedRule]:
    stated = compiler.spec.table.bounded
    if isinstance(stated, str):
        return dict.fromkeys(headers, stated)
    for pattern in stated:
        if not any(matches(pattern, name) for name in headers):
            compiler.report(("data", "bounded", pattern), raw.no_column(pattern))
    return {name: rule for name in headers for p, rule in stated.items() if matches(p, name)}


def _refuse_reading(compiler: Compiler, column: str, forbidden: dict[str, str]) -> None:
    if column in forbidden:
        message = f"This is not known at the index time: {forbidden[column]}."
        compiler.report(compiler.stated[column].path, message)
