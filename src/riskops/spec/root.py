"""The whole spec."""

import hashlib
import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PrivateAttr

from riskops.core.documents import KeyPath, Node
from riskops.core.errors import Problem, did_you_mean
from riskops.core.expressions import Expression
from riskops.core.finding_codes import FindingCode
from riskops.core.frozen import Frozen
from riskops.spec.algorithm import Algorithms
from riskops.spec.analyses import Analyses
from riskops.spec.baseline import Baselines, or_score
from riskops.spec.cohort import Cohort
from riskops.spec.concepts import Concepts
from riskops.spec.data import Data, TableData
from riskops.spec.features import Features, Subgroups
from riskops.spec.fields import Share, Text
from riskops.spec.monitoring import Monitoring
from riskops.spec.outcome import OutcomeSpec
from riskops.spec.preprocessing import Preprocessing
from riskops.spec.sites import Site, data_at
from riskops.spec.thresholds import Threshold
from riskops.spec.validation import Validation
from riskops.spec.variables import Variable

_DESCRIPTIVE = {"name", "description", "owner", "intended_use", "gates", "monitoring"}


def _fit_for_a_url(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}", name):
        raise ValueError(
            "A name starts with a letter or digit, and holds up to 100 of those, `-`, `_` and `.`."
        )
    return name


def _acceptable(accept: dict[str, str]) -> dict[str, str]:
    for code, reason in accept.items():
        if code not in list(FindingCode):
            raise ValueError(f"No finding has the code `{code}`.{did_you_mean(code, FindingCode)}")
        if not FindingCode(code).can_accept:
            raise ValueError(f"`{code}` cannot be accepted. Its message says what settles it.")
        if not reason.strip():
            raise ValueError(
                f"Give the reason for accepting `{code}`. The reviewer reads it first."
            )
    return accept


class Spec(Frozen):
    """One clinical risk model."""

    name: Annotated[Text, AfterValidator(_fit_for_a_url)] = Field(
        description="The registered model's name."
    )
    description: Text = Field("", description="What the model predicts, and for whom.")
    owner: Text | None = Field(None, description="The person or team responsible for the model.")
    intended_use: Text | None = Field(
        None, description="The decision that the model supports, for the report."
    )
    data: Data = Field(description="The source: a table, or patient records.")
    concepts: Concepts = Field({}, description="Named sets of events.")
    variables: dict[str, Annotated[Variable, or_score(Variable)]] = Field(
        {}, description="Named expressions and aggregates, evaluated at the index time."
    )
    cohort: Cohort = Field(
        default_factory=Cohort, description="Who is included, and when predictions are made."
    )
    outcome: OutcomeSpec = Field(description="The event to predict, and its window.")
    features: Features = Field(
        description="The variables that the model reads, with `*` wildcards."
    )
    preprocessing: Preprocessing = Field(
        default_factory=Preprocessing,
        description="Imputation, feature selection and class weights, fitted within each fold.",
    )
    algorithm: Algorithms = Field(
        min_length=1, description="A learner, or a list among which the inner folds choose."
    )
    calibration: Literal["auto", "none", "logistic", "isotonic"] = Field(
        "auto", description="How predicted risks are recalibrated on the inner folds."
    )
    prevalence: Share | None = Field(
        None, description="The true share with the outcome, if cases were oversampled."
    )
    baseline: Baselines = Field(
        (),
        description="Today's practice, to compare the model with. Of a list, the first is the "
        "main comparison.",
    )
    validation: Validation = Field(
        default_factory=Validation, description="Cross-validation, the holdout and external sites."
    )
    thresholds: dict[str, Threshold] = Field(
        {}, description="Named decision thresholds, each of which gives a flag."
    )
    subgroups: Subgroups = Field(
        {}, description="Variables or expressions by which results are stratified."
    )
    analyses: Analyses = Field(
        default_factory=Analyses, description="Risk groups, hazard ratios and secondary outcomes."
    )
    gates: dict[str, Expression] = Field(
        {},
        description="Conditions on the validation metrics. A version that fails one cannot be "
        "approved.",
    )
    accept: Annotated[dict[str, Text], AfterValidator(_acceptable)] = Field(
        {}, description="Codes of blocking findings to go on despite, each with the reason why."
    )
    monitoring: Monitoring = Field(
        default_factory=Monitoring,
        description="The schedule, limits and alert destinations for the served model.",
    )

    _tree: Node | None = PrivateAttr(None)

    def problem(self, path: KeyPath, message: str) -> Problem:
        """A mistake at a key, with its file and line if the spec came from a file."""
        if self._tree is None:
            return Problem(message, ".".join(map(str, path)))
        return self._tree.problem(path, message)

    def at(self, site: Site) -> Self:
        """This spec with a site's data, and whatever else the site overrides."""
        own = site.cohort or Cohort()
        changes = {
            key: value for key in own.model_fields_set if (value := getattr(own, key)) is not None
        }
        return self.model_copy(
            update={
                "data": data_at(self.data, site),
                "cohort": self.cohort.model_copy(update=changes),
                "concepts": self.concepts | getattr(site, "concepts", {}),
            }
        )

    def resolved(self) -> Self:
        """The same spec, in a form that no later change of a default could read otherwise."""
        sites = {}
        for name, site in self.validation.external.items():
            there = self.at(site)
            sites[name] = site.changed(**dict(there.data), cohort=there.cohort)
        changes = {
            "algorithm": tuple(algorithm.resolved() for algorithm in self.algorithm),
            "validation": self.validation.changed(external=sites),
        }
        return self.model_copy(update=changes)

    @property
    def table(self) -> TableData:
        """`data`, for code that is reached only with a table."""
        assert isinstance(self.data, TableData)
        return self.data

    @property
    def expressions(self) -> dict[str, str]:
        """The variables that are stated as expressions."""
        return {name: text for name, text in self.variables.items() if isinstance(text, str)}

    def fingerprint(self) -> str:
        """A digest of all that can change the risks or the evidence."""
        stated = self.resolved().model_dump_json(exclude=_DESCRIPTIVE)
        return hashlib.sha256(stated.encode()).hexdigest()
