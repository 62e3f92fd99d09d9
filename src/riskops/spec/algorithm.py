"""`algorithm`: the learners to choose among, and what is searched for each."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from riskops.core.errors import did_you_mean
from riskops.core.frozen import Frozen
from riskops.spec.fields import Text, one_or_many, shorthand
from riskops.spec.hyperparameters import HYPERPARAMETERS, Range, Value

LearnerName = Literal["lightgbm", "xgboost", "random_forest", "gradient_boosting", "linear", "mlp"]


SearchRange = Annotated[Range, shorthand(Range, list[float], lambda values: {"choices": values})]
_ROUNDS = {"n_estimators", "epochs"}


class Algorithm(Frozen):
    name: LearnerName = Field(description="The learner.")
    label: Text | None = Field(None, description="Its name in reports.")
    params: dict[str, float] = Field({}, description="Hyperparameters that are fixed.")
    search: dict[str, SearchRange] = Field(
        {}, description="Search ranges that replace the default ones."
    )

    @property
    def title(self) -> str:
        return self.label or self.name

    @property
    def space(self) -> dict[str, Range]:
        """What is searched: the default ranges and the spec's own, less what is fixed."""
        known = HYPERPARAMETERS[self.name]
        ranges = {key: p.search for key, p in known.items() if p.search} | self.search
        if self.params.get("penalty") == 0:
            ranges.pop("l1_ratio", None)
        return {key: span for key, span in ranges.items() if key not in self.params}

    @property
    def stops_early(self) -> bool:
        """Whether the inner folds set the number of rounds. They do unless the spec does."""
        return not _ROUNDS & {*self.params, *self.search}

    def resolved(self) -> Self:
        """With the default ranges and values written out. Early stopping still sets the rounds."""
        space = self.space
        fixed = {
            key: float(value)
            for key, value in self.settings({}).items()
            if key in self.params or key not in {*space, *_ROUNDS}
        }
        return self.changed(params=fixed, search=space)

    def settings(self, searched: dict[str, Value]) -> dict[str, Value]:
        """Every hyperparameter: the searched values, then the fixed ones, then the defaults."""
        given = self.params | searched
        return {
            key: (round if known.whole else float)(given.get(key, known.default))
            for key, known in HYPERPARAMETERS[self.name].items()
        }

    @model_validator(mode="after")
    def _known_hyperparameters(self) -> Self:
        known = HYPERPARAMETERS[self.name]
        stated = [(key, (value, value)) for key, value in self.params.items()]
        stated += [(key, span.ends) for key, span in self.search.items()]
        faults = [
            f"`{key}` is both fixed and searched." for key in self.params if key in self.search
        ]
        for key, values in stated:
            if key not in known:
                hint = did_you_mean(key, known) or f" It has {', '.join(known)}."
                faults.append(f"{self.name} has no hyperparameter `{key}`.{hint}")
            elif not all(map(known[key].allows, values)):
                faults.append(f"`{key}` must be {known[key].allowed}.")
        if faults:
            raise ValueError(" ".join(faults))
        return self


_Entry = Annotated[Algorithm, shorthand(Algorithm, LearnerName, lambda name: {"name": name})]
Algorithms = Annotated[tuple[_Entry, ...], one_or_many(_Entry)]
