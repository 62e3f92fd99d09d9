"""`validation`: how the model is tuned and evaluated."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from riskops.core.frozen import Frozen
from riskops.spec.fields import Share, Text, exactly_one, shorthand
from riskops.spec.sites import Site

MetricName = Literal["log_loss", "brier", "auroc", "average_precision"]

BY_TIME = "index_time"


class Holdout(Frozen):
    """A test set on which only the final model is evaluated, once."""

    share: Share | None = Field(None, description="A random share of the patients.")
    after: date | None = Field(None, description="Rows whose index time is on or after this day.")

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        exactly_one(self, "share", "after")
        return self


class LearningCurves(Frozen):
    """How held-out performance grows with the data."""

    patients: tuple[Share, ...] = Field((), description="Shares of the training patients.")
    variables: tuple[PositiveInt, ...] = Field((), description="Numbers of top variables by SHAP.")


class Validation(Frozen):
    outer: int = Field(
        5, ge=2, le=100, description="The number of outer folds, which estimate performance."
    )
    inner: int = Field(
        3, ge=2, le=100, description="The number of inner folds, which tune hyperparameters."
    )
    trials: int = Field(
        20, ge=1, le=10_000, description="The number of Optuna trials for each algorithm."
    )
    metric: MetricName = Field("log_loss", description="What the inner folds optimise.")
    repeats: int = Field(
        1, ge=1, le=100, description="How many times the outer cross-validation is repeated."
    )
    folds_by: Text | None = Field(
        None,
        description="Group folds by a variable, such as a site; or `index_time` for temporal "
        "folds.",
    )
    holdout: Annotated[Holdout, shorthand(Holdout, Share, lambda v: {"share": v})] | None = Field(
        None, description="A test set on which only the final model is evaluated."
    )
    external: dict[str, Site] = Field(
        {}, description="Named sources for external validation of the final model."
    )
    learning_curves: LearningCurves = Field(
        default_factory=LearningCurves,
        description="Performance with fewer patients or fewer variables.",
    )
    seed: int = Field(0, ge=0, lt=2**30, description="The seed of every random choice.")

    @model_validator(mode="after")
    def _repeats_can_differ(self) -> Self:
        if self.folds_by and self.repeats > 1:
            raise ValueError("Folds by site or time are the same every time. Remove `repeats`.")
        return self

    def cut_down(self) -> Self:
        """A first look: few folds and trials, and no learning curves."""
        most = {"outer": 3, "inner": 2, "trials": 3, "repeats": 1}
        less = {key: min(getattr(self, key), limit) for key, limit in most.items()}
        return self.model_copy(update=less | {"learning_curves": LearningCurves()})
