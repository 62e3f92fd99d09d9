"""A score's inputs and formula, and the expressions that compute it."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from riskops.core.durations import Duration
from riskops.core.errors import did_you_mean
from riskops.core.expressions import Expression, enclosed, names
from riskops.core.frozen import Frozen
from riskops.core.sex import SEXES, sex_sql
from riskops.core.sql import identifier, literal

InputName = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$")]

_ANSWERS = ("0", "1", "false", "true", "no", "yes")
# Text and comments are matched so that they are passed over; so are the names of functions.
_WORD = re.compile(r"""'[^']*'|--.*|"(\w+)"|\b([A-Za-z_]\w*)\b(?!\s*\()""")


class Input(Frozen):
    """A number if it has a `range`, a choice if it has `levels`, and otherwise yes or no."""

    means: str = Field("", description="What the input is, in words.")
    unit: str = Field("", description="The unit of a number.")
    range: tuple[float, float] | None = Field(None, description="Valid values, ends included.")
    completed: bool = Field(False, description="Whether it is rounded down first, as an age is.")
    levels: tuple[str, ...] = Field((), description="The choices.")
    optional: bool = Field(False, description="Whether the formula has a term for its absence.")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.range and (self.levels or self.range[0] > self.range[1]):
            raise ValueError("Give `range: [lowest, highest]` or `levels`, and not both.")
        if (self.unit or self.completed) and not self.range:
            raise ValueError("A number needs its valid `range`.")
        return self

    @property
    def accepts(self) -> str:
        if self.range:
            return f"{self.range[0]:g} to {self.range[1]:g} {self.unit}".strip()
        return " or ".join(self.levels or ("yes", "no"))

    def value(self, source: str) -> str:
        """As the formula sees it: a number, a level in lower case, or 1 and 0 for yes and no."""
        if sorted(map(str.lower, self.levels)) == list(SEXES):
            return sex_sql(_label(source), otherwise=_label(source))
        if self.levels:
            return _label(source)
        return source if self.range else f"CAST(TRY_CAST({_label(source)} AS BOOLEAN) AS DOUBLE)"

    def invalid_conditions(self, source: str) -> Iterator[tuple[str, str]]:
        """Each condition under which the input is unusable, and what to call it."""
        if not self.optional:
            yield f"{source} IS NULL", "is missing"
        if self.range:
            low, high = self.range
            yield f"{source} NOT BETWEEN {low!r} AND {high!r}", f"is outside {self.accepts}"
        else:
            levels = ", ".join(literal(level.lower()) for level in self.levels or _ANSWERS)
            label = self.value(source) if self.levels else _label(source)
            yield f"{label} NOT IN ({levels})", f"is not {self.accepts}"


_DESCRIBED = BeforeValidator(
    lambda value: {"means": value} if isinstance(value, str) else value,
    json_schema_input_type=Input | str,
)


class Score(Frozen):
    """A published score, or a site's own."""

    title: str = Field(description="Its name in reports.")
    predicts: str = Field("", description="The outcome, and in whom.")
    gives: Literal["points", "risk", "value"] = Field(
        description="Whether the result is points, a risk or another value."
    )
    horizon: Duration | None = Field(None, description="The time within which a risk applies.")
    citation: str = Field("", description="Where it was published.")
    verified: str = Field("", description="What the formula was checked against.")
    inputs: dict[InputName, Annotated[Input, _DESCRIBED]] = Field(
        min_length=1, description="What the formula reads."
    )
    terms: dict[InputName, Expression] = Field(
        {}, description="Named steps, each after those it reads."
    )
    formula: Expression = Field(description="An expression over the inputs and the terms.")
    bands: dict[str, float] = Field({}, description="Each band's lowest value.")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.gives == "risk" and self.horizon is None:
            raise ValueError("A score that gives a risk needs its `horizon`.")
        known = list(self.inputs)
        for term, text in [*self.terms.items(), ("formula", self.formula)]:
            if term in known:
                raise ValueError(f"`{term}` is named twice.")
            for name in names(text):
                if name.lower() not in known:
                    hint = did_you_mean(name, known)
                    raise ValueError(f"`{term}` reads `{name}`, which is not an input.{hint}")
            known.append(term)
        return self

    def expression(self, given: Mapping[str, str]) -> str:
        """The score; NULL where it does not apply. Inputs not `given` are found by name."""
        sources = self._sources(given)
        values = {name: self.inputs[name].value(source) for name, source in sources.items()}
        for term, text in self.terms.items():
            values[term] = _substitute(text, values)
        unusable = " ".join(f"WHEN {test} THEN NULL" for test, _ in self._invalid_conditions(given))
        return f"CASE {unusable} ELSE {_substitute(self.formula, values)} END"

    def reason(self, given: Mapping[str, str]) -> str:
        """An expression for why the score does not apply; NULL where it does."""
        cases = " ".join(
            f"WHEN {test} THEN {literal(reason)}"
            for test, reason in self._invalid_conditions(given)
        )
        return f"CASE {cases} END"

    def _invalid_conditions(self, given: Mapping[str, str]) -> Iterator[tuple[str, str]]:
        for name, source in self._sources(given).items():
            for test, reason in self.inputs[name].invalid_conditions(source):
                yield test, f"{name} {reason}"

    def _sources(self, given: Mapping[str, str]) -> dict[str, str]:
        for name in given:
            if name not in self.inputs:
                hint = did_you_mean(name, self.inputs) or f" It has {', '.join(self.inputs)}."
                raise ValueError(f"{self.title} has no input `{name}`.{hint}")
        named = {n: enclosed(given[n]) if n in given else identifier(n) for n in self.inputs}
        return {n: f"floor({sql})" if self.inputs[n].completed else sql for n, sql in named.items()}


def _label(source: str) -> str:
    """A value as text in lower case, with the number 3.0 as `3`."""
    return f"regexp_replace(lower(CAST({source} AS VARCHAR)), '[.]0$', '')"


def _substitute(text: str, values: Mapping[str, str]) -> str:
    return enclosed(_WORD.sub(lambda m: values.get((m[1] or m[2] or "").lower(), m[0]), text))
