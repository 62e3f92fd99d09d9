"""Scoring many requests in one pass, in which none can fail another."""

import logging
import math
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from riskops.cohort.requests import ParsedRequest, SentRow
from riskops.core.errors import RiskopsError
from riskops.model.risk_model import Scores
from riskops.prediction_log import Logged, PredictionLog
from riskops.serving.http.limits import Refusal
from riskops.serving.reasons import main_reasons
from riskops.serving.scorer import Scorer


@dataclass(slots=True)
class Job:
    """One request. It ends with either `predictions` or `error`."""

    sent: list[SentRow]
    caller: str
    size: int
    """The bytes that it came in."""
    wants_reasons: bool = False
    logged: list[Logged] = field(default_factory=list)
    predictions: list[dict[str, Any]] = field(default_factory=list)
    error: RiskopsError | None = None


def passes(
    scorer: Scorer, jobs: Sequence[Job]
) -> Iterator[tuple[Sequence[Job], ParsedRequest, Scores]]:
    """Score the jobs together. If that fails, halve them until each fault has its own job."""
    try:
        read = scorer.builder.from_request([row for job in jobs for row in job.sent])
        scores = scorer.score(read.rows)
        if not np.isfinite(scores.risk).all():
            raise Refusal(422, "A value is too far outside the training range to give a risk.")
    except Exception as error:
        if len(jobs) == 1:
            jobs[0].error = explained(error)
            return
    else:
        yield jobs, read, scores
        return
    yield from passes(scorer, jobs[: len(jobs) // 2])
    yield from passes(scorer, jobs[len(jobs) // 2 :])


def answer(scorer: Scorer, jobs: Sequence[Job], log: PredictionLog) -> None:
    """A job gets its predictions only once they are in the log."""
    for together, read, scores in passes(scorer, jobs):
        try:
            predictions = _predictions(read, scores)
            if any(job.wants_reasons for job in together):
                reasons = main_reasons(scorer.model, read.rows)
                for prediction, own in zip(predictions, reasons, strict=True):
                    prediction["reasons"] = own
            callers = [job.caller for job in together for _ in job.sent]
            logged = log.append(scorer.version, scorer.bundle, scores, callers)
        except Exception as error:
            for job in together:
                job.error = explained(error)
            continue
        for prediction, entry in zip(predictions, logged, strict=True):
            prediction["prediction_id"] = entry.prediction_id
        end = 0
        for job in together:
            start, end = end, end + len(job.sent)
            job.logged, job.predictions = logged[start:end], predictions[start:end]


def explained(error: Exception) -> RiskopsError:
    """An unforeseen error's message may quote a patient's value, so only its place is shown."""
    if isinstance(error, RiskopsError):
        return error
    place = "".join(traceback.format_tb(error.__traceback__))
    logging.getLogger(__name__).error("Unexpected %s in\n%s", type(error).__name__, place)
    return Refusal(500, "The server failed unexpectedly. Its own log says where.")


def _predictions(read: ParsedRequest, scores: Scores) -> list[dict[str, Any]]:
    member = read.rows.membership
    warnings = [list(own) for own in read.warnings]
    for rows, _, message in scores.findings:
        for i in rows.nonzero()[0].tolist():
            warnings[i].append(message)
    for own, reason in zip(warnings, member.reason.to_pylist(), strict=True):
        if reason:
            own.insert(0, f"The patient is outside the cohort ({reason})")
    baselines = [math.nan] * len(warnings) if scores.baseline is None else scores.baseline.tolist()
    columns = (read.ids, scores.risk.tolist(), scores.flag_names, baselines)
    return [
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
