"""Compiling a spec's expressions and feature list against the variables that a source offers."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field, replace

from riskops.cohort.plan import BaselineColumn, Criterion, Feature, Subgroup
from riskops.cohort.program import ExpressionFault, Program, compile_program
from riskops.core.documents import KeyPath
from riskops.core.errors import Problem, SpecError, did_you_mean
from riskops.core.expressions import with_dotted_names_quoted
from riskops.core.names import matches, name_key
from riskops.core.sql import identifier
from riskops.sources.tables.columns import ColumnKind
from riskops.spec import Spec
from riskops.spec.variables import MissingShare

CONDITION: tuple[ColumnKind, ...] = ("boolean", "number")
QUANTITY: tuple[ColumnKind, ...] = ("number", "boolean")
LABEL: tuple[ColumnKind, ...] = ("text", "number", "boolean")


@dataclass(frozen=True)
class SpecExpression:
    """An expression, where the spec states it, and the kinds of result that fit there."""

    path: KeyPath
    text: str
    kinds: tuple[ColumnKind, ...] = ("number", "boolean", "text", "time")

    @property
    def column(self) -> str:
        """A variable goes by its own name, and anything else by its key in the spec."""
        return ".".join(map(str, self.path[1:] if self.path[0] == "variables" else self.path))


@dataclass
class Compiler:
    """Collects the expressions that every source shares. A source adds its own with `state`."""

    spec: Spec
    stated: dict[str, SpecExpression] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    def __post_init__(self) -> None:
        spec = self.spec
        self.variables = [
            self.state(SpecExpression(("variables", n), t)) for n, t in spec.expressions.items()
        ]
        self.criteria = tuple(
            Criterion(
                name=name,
                rule=rule,
                column=self.state(SpecExpression(("cohort", rule, name), text, CONDITION)),
            )
            for rule in ("include", "exclude", "development_only")
            for name, text in getattr(spec.cohort, rule).items()
        )
        self.baselines = tuple(map(self._baseline, range(len(spec.baseline))))
        self.subgroups = tuple(
            Subgroup(name=name, column=self.state(SpecExpression(("subgroups", name), text, LABEL)))
            for name, text in spec.subgroups.items()
        )

    def state_missing_shares(self, known: Iterable[str]) -> None:
        """Write out each `missing_share`, now that the source's variables are known."""
        candidates = [*known, *self.variables]
        for name, share in self.spec.variables.items():
            if not isinstance(share, MissingShare):
                continue
            found = {n: None for p in share.missing_share for n in candidates if matches(p, n)}
            for pattern in share.missing_share:
                if not any(matches(pattern, n) for n in found):
                    self.report(("variables", name), f"No variable matches `{pattern}`.")
            tests = ", ".join(f"({identifier(n)} IS NULL)::INTEGER" for n in found)
            text = f"list_aggregate([{tests or 0}], 'avg')"
            self.variables.append(self.state(SpecExpression(("variables", name), text)))

    def _baseline(self, position: int) -> BaselineColumn:
        stated = self.spec.baseline[position]
        path = ("baseline", position, stated.form)
        if stated.score:
            self.state(SpecExpression((*path, "reason"), stated.score.reason(stated.inputs)))
        outcome, has_horizon = self.spec.outcome, bool(stated.score and stated.score.horizon)
        return BaselineColumn(
            name=stated.title,
            column=self.state(SpecExpression(path, stated.expression, QUANTITY)),
            is_risk=stated.is_risk(outcome.window) and not (outcome.during_stay and has_horizon),
        )

    def state(self, expression: SpecExpression) -> str:
        """Add an expression, and give the name of the column that will hold it."""
        text = with_dotted_names_quoted(expression.text)
        self.stated[expression.column] = replace(expression, text=text)
        return expression.column

    def report(self, path: KeyPath, message: str) -> None:
        self.problems.append(self.spec.problem(path, message))

    def raise_problems(self) -> None:
        if self.problems:
            raise SpecError(self.problems)

    def compile(self, inputs: Mapping[str, ColumnKind], hints: Mapping[str, str]) -> Program:
        """`hints` say why an input has the kind that it has, for messages about it."""
        expressions = {column: stated.text for column, stated in self.stated.items()}
        program, faults = compile_program(expressions, inputs)
        for step in program.steps:
            wanted = self.stated[step.name].kinds
            if step.kind not in wanted:
                need = "true or false" if wanted == CONDITION else f"a {wanted[0]}"
                message = f"`{step.expression}` is {step.kind}, and must be {need}."
                faults[step.name] = ExpressionFault(message, tuple(step.reads.values()))
        for column, fault in faults.items():
            notes = [hints[name] for name in dict.fromkeys(fault.mistyped) if name in hints]
            self.report(self.stated[column].path, " ".join([fault.message, *notes]))
        return program

    def match_features(
        self, candidates: Iterable[str], forbidden: Mapping[str, str], by_name: Container[str] = ()
    ) -> list[str]:
        """The variables that `features` selects. No wildcard picks those that go `by_name`."""
        ordered = sorted(candidates, key=name_key)
        chosen: dict[str, None] = {}
        for section in ("include", "except"):
            patterns = (
                self.spec.features.include if section == "include" else self.spec.features.except_
            )
            for i, pattern in enumerate(patterns):
                found = [name for name in ordered if matches(pattern, name)]
                path = ("features", section, i)
                if not found:
                    self.report(
                        path, f"No variable matches `{pattern}`.{did_you_mean(pattern, ordered)}"
                    )
                elif section == "except":
                    chosen = {name: None for name in chosen if name not in found}
                elif "*" not in pattern and found[0] in forbidden:
                    self.report(path, f"`{pattern}` cannot be a feature: {forbidden[found[0]]}.")
                else:
                    found = [name for name in found if "*" not in pattern or name not in by_name]
                    chosen |= {name: None for name in found if name not in forbidden}
        if not chosen and not self.problems:
            self.report(["features"], "No variable that can be a feature is selected.")
        return list(chosen)


def describe_features(
    chosen: Iterable[str], kinds: Mapping[str, ColumnKind], categorical: Iterable[str]
) -> tuple[Feature, ...]:
    codes = set(map(name_key, categorical))
    return tuple(
        Feature(name=n, kind=kinds[n], categorical=kinds[n] == "text" or name_key(n) in codes)
        for n in chosen
    )


def with_derived(program: Program, reasons: Mapping[str, str]) -> dict[str, str]:
    """Extend reasons for barring variables to all that is derived from those variables."""
    forbidden = dict(reasons)
    for step in program.steps:
        if source := next((name for name in step.reads.values() if name in forbidden), None):
            forbidden.setdefault(
                step.name, f"it is derived from `{source}`, and {forbidden[source]}"
            )
    return forbidden
