"""Scoring many requests in one pass, in which none can fail another."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from riskops.cohort.requests import ParsedRequest, SentRow
from riskops.core.errors import RiskopsError
from riskops.model.risk_model import Scores
from riskops.prediction_log import Logged, PredictionLog
from riskops.serving.http.errors import HttpError, safe_error
from riskops.serving.reasons import main_reasons
from riskops.serving.scorer import Scorer


@dataclass(slots=True)
class Job:
    """One request. It ends with either `predictions` or `error`."""

    rows: list[SentRow]
    caller: str
    size: int
    """Of its body, in bytes."""
    wants_reasons: bool = False
    logged: list[Logged] = field(default_factory=list)
    predictions: list[dict[str, Any]] = field(default_factory=list)
    error: RiskopsError | None = None


def score_batches(
    scorer: Scorer, jobs: Sequence[Job]
) -> Iterator[tuple[Sequence[Job], ParsedRequest, Scores]]:
    """Score the jobs batch. If that fails, halve them until each fault has its own job."""
    try:
        parsed = scorer.builder.from_request([row for job in jobs for row in job.rows])
        scores = scorer.score(parsed.rows)
        if not np.isfinite(scores.risk).all():
            raise HttpError(422, "A value is too far outside the training range to give a risk.")
    except Exception as error:
        if len(jobs) == 1:
            jobs[0].error = safe_error(error)
            return
    else:
        yield jobs, parsed, scores
        return
    yield from score_batches(scorer, jobs[: len(jobs) // 2])
    yield from score_batches(scorer, jobs[len(jobs) // 2 :])


def score_and_log(scorer: Scorer, jobs: Sequence[Job], log: PredictionLog) -> None:
    """A job gets its predictions only once they are in the log."""
    for batch, parsed, scores in score_batches(scorer, jobs):
        try:
            predictions = _predictions(parsed, scores)
            if any(job.wants_reasons for job in batch):
                reasons = main_reasons(scorer.model, parsed.rows)
                for prediction, own in zip(predictions, reasons, strict=True):
                    prediction["reasons"] = own
            callers = [job.caller for job in batch for _ in job.rows]
            logged = log.append(scorer.version, scorer.bundle, scores, callers)
        except Exception as error:
            for job in batch:
                job.error = safe_error(error)
            continue
        for prediction, entry in zip(predictions, logged, strict=True):
            prediction["prediction_id"] = entry.prediction_id
        end = 0
        for job in batch:
            start, end = end, end + len(job.rows)
            job.logged, job.predictions = logged[start:end], predictions[start:end]


def _predictions(parsed: ParsedRequest, scores: Scores) -> list[dict[str, Any]]:
    member = parsed.rows.membership
    warnings = [list(own) for own in parsed.warnings]
    for rows, _, message in scores.findings:
        for i in rows.nonzero()[0].tolist():
            warnings[i].append(message)
    for own, reason in zip(warnings, member.reason.to_pylist(), strict=True):
        if reason:
            own.insert(0, f"The patient is outside the cohort ({reason})")
    baselines = [math.nan] * len(warnings) if scores.baseline is None else scores.baseline.tolist()
    columns = (parsed.ids, scores.risk.tolist(), scores.flag_names, baselines)
    predictions = [
        {
            "id": id_,
            "prediction_id": None,
            "risk": risk,
            "flags": flags,
            "baseline": None if math.isnan(baseline) else baseline,
            "in_cohort": inside,
            "warnings": own,
        }
        for id_, risk, flags, baseline, inside, own in zip(
            *columns, member.in_cohort.to_pylist(), warnings, strict=True
        )
    ]
    for name, risks in scores.earlier.items():
        for prediction, risk in zip(predictions, risks.tolist(), strict=True):
            prediction[name] = risk
    return predictions
