"""`evaluate`: the evidence for anyone's predictions."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from riskops.cohort.plan import MISSING_LEVEL
from riskops.core.arrays import Bools, Floats
from riskops.core.errors import DataError, RiskopsError
from riskops.core.files import spare_inputs, write_private
from riskops.core.findings import Finding, FindingCode, WithFindings
from riskops.core.masking import SMALLEST_COUNT
from riskops.core.settings import Settings
from riskops.evidence.evidence import Evidence
from riskops.evidence.predictions import BaselineValues, Flags, Levels, Predictions
from riskops.evidence.risk_groups import RiskGroupData
from riskops.evidence.study import evaluate_predictions
from riskops.model.cutoffs import Cutoff
from riskops.model.matrix import Matrix
from riskops.report import ReportContents, render_report, save_report, stamped
from riskops.sources.tables.columns import Column, read_column
from riskops.sources.tables.raw import RawTable, Tabular, read_table
from riskops.spec.analyses import MAIN_OUTCOME
from riskops.spec.data import CommandOptions, FileOptions
from riskops.stats.censoring import doubly_robust
from riskops.stats.outcomes import COMPETING, EVENT, NONE, Outcomes
from riskops.stats.sample import Sample
from riskops.stats.smooth import quantile_groups


class Evaluated(WithFindings):
    rows: int | None
    events: int | None
    evidence: Evidence
    report: Path


@dataclass(frozen=True)
class _Columns:
    raw: RawTable
    options: FileOptions

    def numbers(self, name: str) -> Floats:
        """Yes and no count as 1 and 0."""
        cells = read_column(self.raw, Column(name=name, kind="number"), self.options)
        return np.asarray(cells.to_numpy(zero_copy_only=False))

    def text(self, name: str) -> pa.ChunkedArray:
        cells = read_column(self.raw, Column(name=name, kind="text"), self.options)
        return pa.chunked_array([cells])

    def require(self, name: str, fits: Bools, what: str) -> None:
        if not fits.all():
            raise DataError(f"{self.raw.place(name, int(fits.argmin()))} must be {what}.")


def evaluate(
    data: Tabular,
    *,
    risk: str,
    outcome: str,
    baseline: str | Sequence[str] = (),
    group: str | Sequence[str] = (),
    follow_up: str | None = None,
    window: float | None = None,
    subject: str | None = None,
    threshold: float | Sequence[float] = (),
    report: str | os.PathLike[str] | None = None,
    settings: Settings | None = None,
    **options: Any,
) -> Evaluated:
    """Compute validation metrics, and a report, for predictions from anywhere.

    Args:
        data: A file or a frame, with a row for each prediction.
        risk: The column of predicted risks, from 0 to 1.
        outcome: The column that holds 0, 1, or 2 for a competing event.
        baseline: Columns to compare with. One that holds fractions from 0 to 1 is a risk, and
            any other is points.
        group: Columns of subgroups.
        follow_up: The column of times to the event or to censoring.
        window: The prediction horizon, in the unit of `follow_up`.
        subject: The column that identifies a patient, if any repeat.
        threshold: Risks at which to report sensitivity, PPV and the like.
        report: Where to write the HTML report. By default, in the store.
        settings: The store and the user. By default, those that the environment names.
        **options: `missing`, `encoding`, `decimal` and `sheet`, as under `data` in a spec.

    Returns:
        The `evidence`, the `findings` and the `report`'s path.

    Raises:
        DataError: A column is absent or holds something else, or there are too few events.

    Example:
        >>> stays = pd.read_csv("stays.csv")
        >>> stays["risk"] = stays.age / 400
        >>> result = riskops.evaluate(stays, risk="risk", outcome="readmitted")
        >>> result.evidence.model["auroc"].lower > 0.5
        True
    """
    settings = Settings.resolve(settings)
    if report is not None:
        spare_inputs(Path(report), data)
    reading = CommandOptions.of(options)
    raw = read_table(data, reading)
    table = _Columns(raw, reading)
    if not raw.cells.num_rows:
        raise DataError(f"{raw.origin} has a header and no rows.")
    risks = table.numbers(risk)
    table.require(risk, ~np.isnan(risks), "filled in; remove rows that have no prediction")
    table.require(
        risk, (risks >= 0) & (risks <= 1), "a risk from 0 to 1; divide percentages by 100"
    )
    limits = np.atleast_1d(threshold).tolist()
    if not all(0 < limit < 1 for limit in limits):
        raise RiskopsError("A threshold is a risk between 0 and 1, such as 0.2.")
    cutoffs = {f"{limit:g}": Cutoff(risk=limit) for limit in limits}
    patients = None
    if subject:
        labels = table.text(subject)
        table.require(subject, labels.is_valid().to_numpy(), "a patient's identifier")
        patients = Levels.of(labels).codes.astype(np.int64)
        if patients.max() + 1 < SMALLEST_COUNT:
            raise DataError(
                f"{raw.origin}: `{subject}` tells apart fewer than {SMALLEST_COUNT} patients. "
                "Name the column that identifies a patient."
            )
    sample = Sample.of(_outcomes(table, outcome, follow_up, window), patients)
    p = Predictions(
        sample=sample,
        risk=risks,
        repeat=np.zeros(len(risks), dtype=np.int64),
        baselines=tuple(_baseline(table, name) for name in _listed(baseline)),
        flags={name: Flags(cutoff.flags(risks), cutoff.risk) for name, cutoff in cutoffs.items()},
        subgroups={n: Levels.of(table.text(n).fill_null(MISSING_LEVEL)) for n in _listed(group)},
    )
    p = replace(p, sample=(sample := _allowing_for_censoring(p)))
    fifths = RiskGroupData(
        sample, quantile_groups(risks, 5, sample.sampling), np.empty((len(risks), 0))
    )
    evaluation = evaluate_predictions(p, {MAIN_OUTCOME: fifths})
    if not evaluation.evidence.model:
        raise DataError(
            f"{raw.origin} needs at least {SMALLEST_COUNT} rows with the outcome within the "
            "window, and as many without it."
        )
    findings = tuple(_findings(p, table.numbers(outcome)))
    contents = ReportContents(
        title=risk,
        kind="Evaluation of predictions",
        basis="the predictions supplied",
        evidence=evaluation.evidence,
        plots=evaluation.plots,
        findings=findings,
        cutoffs=cutoffs,
        sources={"Predictions": Path(raw.origin).name, "Outcome": outcome}
        | ({"Window": f"{window:g}, in the unit of {follow_up}"} if follow_up else {}),
    )
    page = render_report(contents).encode()
    if report is not None:
        write_private(Path(report), page)
    return Evaluated(
        rows=evaluation.evidence.rows,
        events=evaluation.evidence.events,
        evidence=evaluation.evidence,
        findings=findings,
        report=Path(report)
        if report
        else save_report(stamped(f"evaluation-{Path(raw.origin).stem}"), page, settings),
    )


def _allowing_for_censoring(p: Predictions) -> Sample:
    """The risks, the baselines and the groups are all the features that there are."""
    numbers = [p.risk, *(baseline.points for baseline in p.baselines)]
    nothing = Matrix(np.empty((len(p.risk), 0)), np.empty(0, dtype=bool))
    matrix = nothing.beside(numbers, [levels.codes for levels in p.subgroups.values()])
    return doubly_robust(p.sample, matrix.covariates(), [p.risk, *(b.risk for b in p.baselines)])


def _outcomes(table: _Columns, name: str, follow_up: str | None, window: float | None) -> Outcomes:
    if (follow_up is None) != (window is None) or not (window is None or 0 < window < np.inf):
        raise RiskopsError("Give the follow-up column together with a window greater than zero.")
    status = table.numbers(name)
    if follow_up is None or window is None:
        hint = "0 or 1; a competing event, 2, needs a follow-up column and a window"
        table.require(name, np.isin(status, (NONE, EVENT)), hint)
        return Outcomes.binary(status == EVENT)
    table.require(name, np.isin(status, (NONE, EVENT, COMPETING)), "0, 1, or 2 if competing")
    time = table.numbers(follow_up)
    table.require(follow_up, time >= 0, "a time of zero or more")
    if time.max() < window and (status[time == time.max()] == NONE).any():
        raise DataError(
            f"{table.raw.origin}: nobody is followed to the end of the window. "
            f"Give a shorter one, in the unit of `{follow_up}`."
        )
    return Outcomes.within(status.astype(np.int64), time, window, timed=True)


def _baseline(table: _Columns, name: str) -> BaselineValues:
    values = table.numbers(name)
    known = values[~np.isnan(values)]
    is_risk = ((known >= 0) & (known <= 1)).all() and (known % 1).any()
    return BaselineValues(name, values, values if is_risk else np.full(len(values), np.nan))


def _findings(p: Predictions, status: Floats) -> Iterator[Finding]:
    for baseline in (each for each in p.baselines if np.isnan(each.risk).all()):
        if np.isnan(baseline.points).all():
            message = f"`{baseline.name}` is empty in every row, so there is nothing to compare."
            yield Finding.of(FindingCode.BASELINE_EMPTY, message)
        else:
            yield Finding.of(
                FindingCode.BASELINE_IS_POINTS,
                f"`{baseline.name}` holds points, not risks, so it is compared on "
                "discrimination alone.",
            )
    if not (status == NONE).any():
        message = "No row has the outcome 0. Check that 1 is the event, and 2 a competing one."
        yield Finding.of(FindingCode.NO_NON_EVENTS, message)


def _listed(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names
