"""The whole model: everything that decides a risk."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskops.cohort import AnyPlan, Rows
from riskops.core.arrays import Bools, Floats
from riskops.core.errors import RiskopsError
from riskops.core.findings import RowFinding
from riskops.model.canary import Canary
from riskops.model.cutoffs import Cutoff
from riskops.model.encoding import Encoding
from riskops.model.horizons import HorizonCurve, horizon_risks
from riskops.model.matrix import Matrix
from riskops.model.predictor import Predictor

_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Scores:
    """A model's answer for each of some rows."""

    rows: Rows
    matrix: Matrix
    risk: Floats
    flags: dict[str, Bools]
    baseline: Floats | None
    """The first baseline, NaN where it does not apply."""
    findings: list[RowFinding]
    earlier: dict[str, Floats] = field(default_factory=dict)
    """The risks by earlier horizons, under their names in every output, such as `risk_1y`."""

    @cached_property
    def flag_names(self) -> list[list[str]]:
        """The thresholds that each row crossed."""
        names: list[list[str]] = [[] for _ in range(len(self.risk))]
        for name, flags in self.flags.items():
            for i in flags.nonzero()[0].tolist():
                names[i].append(name)
        return names

    def table(self) -> pa.Table:
        """The columns that `predict` writes."""
        warnings = np.full(len(self.risk), "", dtype=object)
        for rows, _, message in self.findings:
            warnings[rows] += f"; {message}"
        member = self.rows.membership
        return pa.table(
            {"id": self.rows.id, "risk": self.risk}
            | self.earlier
            | {f"flag_{name}": flags for name, flags in self.flags.items()}
            | (
                {}
                if self.baseline is None
                else {"baseline": pa.array(self.baseline, from_pandas=True)}
            )
            | {"in_cohort": member.in_cohort, "outside_because": member.reason}
            | {"warnings": pc.utf8_ltrim(pa.array(warnings, pa.string()), "; ")}
        )


@dataclass(frozen=True)
class RiskModel:
    plan: AnyPlan
    encoding: Encoding
    predictor: Predictor
    cutoffs: dict[str, Cutoff]
    canary: Canary
    horizons: dict[str, HorizonCurve] = field(default_factory=dict)

    @classmethod
    def assemble(
        cls,
        plan: AnyPlan,
        encoding: Encoding,
        predictor: Predictor,
        cutoffs: dict[str, Cutoff],
        development: Rows,
    ) -> Self:
        canary = Canary.generate(plan, encoding, development)
        model = cls(plan, encoding, predictor, cutoffs, canary)
        risks = tuple(model.risk(canary.rows(plan)).tolist())
        return replace(model, canary=canary.model_copy(update={"risks": risks}))

    def risk(self, rows: Rows) -> Floats:
        return self.predictor.risk(self.encoding.matrix(rows))

    def score(self, rows: Rows) -> Scores:
        matrix = self.encoding.matrix(rows)
        risk = self.predictor.risk(matrix)
        baselines = self.plan.baselines
        return Scores(
            rows=rows,
            matrix=matrix,
            risk=risk,
            flags={name: cutoff.flags(risk) for name, cutoff in self.cutoffs.items()},
            baseline=baselines[0].read(rows.values) if baselines else None,
            findings=[*rows.findings, *self.encoding.out_of_range(matrix)],
            earlier={f"risk_{n}": r for n, r in horizon_risks(self.horizons, risk).items()},
        )

    def explain(self, rows: Rows) -> Floats:
        """SHAP values: a row for each row, and a column for each of `encoding.names`."""
        return self.predictor.contributions(self.encoding.matrix(rows))

    def verified(self) -> Self:
        """Refuses a model that no longer gives the risks that it gave when it was trained."""
        risks = self.risk(self.canary.rows(self.plan))
        if not np.allclose(risks, self.canary.risks, rtol=0, atol=_TOLERANCE):
            raise RiskopsError(
                "The model no longer gives its stored risks for its check rows. "
                "Install the library versions that it was trained with, or train it again."
            )
        return self
