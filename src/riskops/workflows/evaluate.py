"""`evaluate`: the evidence for anyone's predictions."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from riskops.cohort.definition import MISSING_LEVEL
from riskops.core.arrays import Bools, Floats
from riskops.core.errors import DataError, RiskopsError
from riskops.core.files import spare_inputs, write_private
from riskops.core.frozen import Frozen
from riskops.core.masking import SMALLEST_COUNT
from riskops.evidence.evidence import Evidence
from riskops.evidence.predictions import BaselineValues, Flags, Levels, Predictions
from riskops.evidence.risk_groups import Grouped
from riskops.evidence.study import weigh
from riskops.model.cutoffs import Cutoff
from riskops.report import Contents, keep_report, render_report
from riskops.sources.columns import Column, infer_column, read_column
from riskops.sources.table import RawTable, Tabular, read_table
from riskops.spec.analyses import MAIN_OUTCOME
from riskops.spec.data import FileOptions
from riskops.stats.outcomes import COMPETING, EVENT, NONE, Outcomes
from riskops.stats.sample import Sample
from riskops.stats.smooth import equal_groups


class Evaluated(Frozen):
    rows: int | None
    events: int | None
    evidence: Evidence
    warnings: tuple[str, ...]
    report: Path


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
) -> Evaluated:
    """Every argument that is text names a column.

    `outcome` holds 0, 1, or 2 for a competing event, and `window` is in the unit of `follow_up`.
    A baseline is a risk if it holds fractions from 0 to 1, and otherwise points.
    """
    if report is not None:
        spare_inputs(Path(report), data)
    raw = read_table(data, FileOptions())
    if not raw.cells.num_rows:
        raise DataError(f"{raw.origin} has a header and no rows.")
    risks = _numbers(raw, risk)
    _require(
        raw, risk, (risks >= 0) & (risks <= 1), "a risk from 0 to 1; divide percentages by 100"
    )
    limits = np.atleast_1d(threshold).tolist()
    if not all(0 < limit < 1 for limit in limits):
        raise RiskopsError("A threshold is a risk between 0 and 1, such as 0.2.")
    cutoffs = {f"{limit:g}": Cutoff(risk=limit) for limit in limits}
    patients = None
    if subject:
        labels = _text(raw, subject)
        _require(raw, subject, labels.is_valid().to_numpy(), "a patient's identifier")
        patients = Levels.of(labels).codes.astype(np.int64)
        if patients.max() + 1 < SMALLEST_COUNT:
            raise DataError(
                f"{raw.origin}: `{subject}` tells apart fewer than {SMALLEST_COUNT} patients. "
                "Name the column that identifies a patient."
            )
    sample = Sample.of(_outcomes(raw, outcome, follow_up, window), patients)
    p = Predictions(
        sample=sample,
        risk=risks,
        repeat=np.zeros(len(risks), dtype=np.int64),
        baselines=tuple(_baseline(raw, name) for name in _listed(baseline)),
        flags={name: Flags(cutoff.flags(risks), cutoff.risk) for name, cutoff in cutoffs.items()},
        subgroups={n: Levels.of(_text(raw, n).fill_null(MISSING_LEVEL)) for n in _listed(group)},
    )
    fifths = Grouped(sample, equal_groups(risks, 5, sample.sampling), np.empty((len(risks), 0)))
    findings = weigh(p, {MAIN_OUTCOME: fifths})
    if not findings.evidence.model:
        raise DataError(
            f"{raw.origin} needs at least {SMALLEST_COUNT} rows with the outcome within the "
            "window, and as many without it."
        )
    warnings = tuple(_warnings(p, _numbers(raw, outcome)))
    contents = Contents(
        title=risk,
        kind="Evaluation of predictions",
        basis="the predictions supplied",
        evidence=findings.evidence,
        plots=findings.plots,
        warnings=warnings,
        cutoffs=cutoffs,
        sources={"Predictions": Path(raw.origin).name, "Outcome": outcome}
        | ({"Window": f"{window:g}, in the unit of {follow_up}"} if follow_up else {}),
    )
    page = render_report(contents).encode()
    if report is not None:
        write_private(Path(report), page)
    return Evaluated(
        rows=findings.evidence.rows,
        events=findings.evidence.events,
        evidence=findings.evidence,
        warnings=warnings,
        report=Path(report) if report else keep_report(f"evaluation-{Path(raw.origin).stem}", page),
    )


def _outcomes(raw: RawTable, name: str, follow_up: str | None, window: float | None) -> Outcomes:
    if (follow_up is None) != (window is None) or not (window is None or 0 < window < np.inf):
        raise RiskopsError("Give the follow-up column together with a window greater than zero.")
    status = _numbers(raw, name)
    if follow_up is None or window is None:
        hint = "0 or 1; a competing event, 2, needs a follow-up column and a window"
        _require(raw, name, np.isin(status, (NONE, EVENT)), hint)
        return Outcomes.binary(status == EVENT)
    _require(raw, name, np.isin(status, (NONE, EVENT, COMPETING)), "0, 1, or 2 if competing")
    time = _numbers(raw, follow_up)
    _require(raw, follow_up, time >= 0, "a time of zero or more")
    if time.max() < window and (status[time == time.max()] == NONE).any():
        raise DataError(
            f"{raw.origin}: nobody is followed to the end of the window. "
            f"Give a shorter one, in the unit of `{follow_up}`."
        )
    return Outcomes.within(status.astype(np.int64), time, window, timed=True)


def _baseline(raw: RawTable, name: str) -> BaselineValues:
    values = _numbers(raw, name)
    known = values[~np.isnan(values)]
    is_risk = ((known >= 0) & (known <= 1)).all() and (known % 1).any()
    return BaselineValues(name, values, values if is_risk else np.full(len(values), np.nan))


def _warnings(p: Predictions, status: Floats) -> list[str]:
    warnings = [
        f"`{baseline.name}` is empty in every row, so there is nothing to compare."
        if np.isnan(baseline.points).all()
        else f"`{baseline.name}` holds points, not risks, so it is compared on "
        "discrimination alone."
        for baseline in p.baselines
        if np.isnan(baseline.risk).all()
    ]
    if not (status == NONE).any():
        warnings.append(
            "No row has the outcome 0. Check that 1 is the event, and 2 a competing one."
        )
    return warnings


def _listed(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _numbers(raw: RawTable, name: str) -> Floats:
    """Yes and no count as 1 and 0."""
    column = Column(name=name, kind="number")
    try:
        cells = read_column(raw, column, FileOptions())
    except DataError:
        if (column := infer_column(raw, name, FileOptions(), False)).kind != "boolean":
            raise
        cells = read_column(raw, column, FileOptions())
    return np.asarray(cells.cast(pa.float64()).to_numpy(zero_copy_only=False))


def _text(raw: RawTable, name: str) -> pa.ChunkedArray:
    return pa.chunked_array([read_column(raw, Column(name=name, kind="text"), FileOptions())])


def _require(raw: RawTable, name: str, fits: Bools, what: str) -> None:
    if not fits.all():
        raise DataError(f"{raw.place(name, int(fits.argmin()))} must be {what}.")
